// An ASP.NET Core service that calls itself on loopback. Once warm, it prints the CPU microseconds
// of a request, as the median of many batches. With "listen" it prints its address instead, and serves
// until its input ends.
using System;
using System.Diagnostics;
using System.Linq;
using System.Net.Http;
using System.Threading.Tasks;
using Microsoft.AspNetCore.Builder;
using Microsoft.Extensions.Logging;

const int BatchSize = 4000;

var builder = WebApplication.CreateSlimBuilder();
builder.Logging.ClearProviders();
var service = builder.Build();
service.MapGet("/price/{count}", (int count) => new { Count = count, Total = count * 1.25m });
service.Urls.Add("http://127.0.0.1:0");
await service.StartAsync();
var client = new HttpClient(new SocketsHttpHandler { UseProxy = false });
string address = service.Urls.First() + "/price/3";
if (args is ["listen"])
{
    Console.WriteLine(address);
    Console.In.ReadToEnd();
    return;
}

async Task<double> Batch()
{
    TimeSpan before = Environment.CpuUsage.TotalTime;
    await Parallel.ForAsync(0, BatchSize, new ParallelOptions { MaxDegreeOfParallelism = 16 },
        async (_, cancel) => await client.GetStringAsync(address, cancel));
    return (Environment.CpuUsage.TotalTime - before).TotalMicroseconds / BatchSize;
}

for (var warming = Stopwatch.StartNew(); warming.Elapsed.TotalSeconds < 8;)
    await Batch();
var costs = new double[41];
for (int index = 0; index < costs.Length; index++)
    costs[index] = await Batch();
Console.WriteLine(costs.Order().ElementAt(costs.Length / 2));
