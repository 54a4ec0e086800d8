# Stops just after the logger has printed its line.
set print frame-arguments none
break logger.cs:15
commands
    silent
    jit bt
    continue
end
run
