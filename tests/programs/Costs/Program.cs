using System.Diagnostics;
using System.Reflection;

// Usage: Costs SECONDS [CASE...]. Each case is a class with a Run method, and they take equal turns.
// A line that ends in "// KIND" is where `explain CLASS.Run` should put that kind of finding.
var cases = Assembly.GetExecutingAssembly().GetTypes()
    .Where(type => args.Length == 1 || args.Contains(type.Name))
    .Select(type => type.GetMethod("Run")?.CreateDelegate<Func<long>>())
    .OfType<Func<long>>().ToArray();
Console.WriteLine("running");
long result = 0;
for (var clock = Stopwatch.StartNew(); clock.Elapsed.TotalSeconds < double.Parse(args[0]);)
    foreach (var run in cases)
        for (long end = Stopwatch.GetTimestamp() + Stopwatch.Frequency / 500; Stopwatch.GetTimestamp() < end;)
            result += run();
Console.WriteLine($"result={result}");
