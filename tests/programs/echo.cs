// Prints its arguments, a line each, or with `env` the variables named; exits with their count.
using System;

static class Echo
{
    static int Main(string[] arguments)
    {
        bool variables = arguments.Length > 0 && arguments[0] == "env";
        foreach (string argument in arguments)
            Console.WriteLine("[" + (variables ? Environment.GetEnvironmentVariable(argument) : argument) + "]");
        return arguments.Length;
    }
}
