// The shortest kind of suite: an older BenchmarkDotNet, and a Main that ignores its arguments.
using BenchmarkDotNet.Attributes;
using BenchmarkDotNet.Running;

BenchmarkRunner.Run<Sums>();

public class Sums
{
    readonly int[] numbers = Enumerable.Range(0, 4000).ToArray();

    public static IEnumerable<int> Counts() => Environment.GetEnvironmentVariable("SUMS_COUNTS") is { } file
        ? File.ReadAllLines(file).Select(int.Parse) : [100, 4000];

    [ParamsSource(nameof(Counts))]
    public int Count;

    [Benchmark]
    public long Squares()
    {
        long sum = 0;
        for (int i = 0; i < Count; i++) sum += numbers[i] * numbers[i] + numbers[i] / 3;
        return sum;
    }
}
