.PHONY: demo

demo:
	.ci/setup demo
	$(MAKE) $(PARALLEL) all
	tests/demo/demo.sh build/demo "$(TOOLS)/dotnet10/lib/dotnet/dotnet"
