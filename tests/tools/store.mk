build/tools/toy_jit: build/objects/tests/unit/random_record.o
