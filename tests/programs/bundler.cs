// bundler FOLDER HOST OUTPUT: makes a single-file application of a folder, as `dotnet publish` does.
using System;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;
using Microsoft.NET.HostModel.Bundle;

var bundler = new Bundler(args[1], args[2], BundleOptions.None, OSPlatform.Linux, Architecture.X64,
                          new Version(10, 0));
var files = Directory.GetFiles(args[0]).Select(path => new FileSpec(path, Path.GetFileName(path)));
bundler.GenerateBundle(files.ToList());
