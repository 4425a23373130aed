using System.Diagnostics;

// Usage: Reports NAME[-fixed] SECONDS. Each program is written from the public report named in its
// file, and a comment there marks the cause with the kinds of finding that describe it.
string[] words = args[0].Split('-');
var type = Type.GetType(words[0], throwOnError: true, ignoreCase: true);
var batch = type.GetMethod(words.Length > 1 ? "Fixed" : "Slow").CreateDelegate<Func<long>>();
double seconds = double.Parse(args[1]);
long result = 0, batches = 0;
for (var clock = Stopwatch.StartNew(); clock.Elapsed.TotalSeconds < seconds; batches++)
{
    long start = Stopwatch.GetTimestamp();
    result = batch();
    Console.WriteLine($"batch_us={Stopwatch.GetElapsedTime(start).TotalMicroseconds:F1}");
}
Console.WriteLine($"result={result}");

static class Data
{
    public static int[] Random(int count, int below)
    {
        var random = new Random(count);
        return Enumerable.Range(0, count).Select(_ => random.Next(below)).ToArray();
    }
}
