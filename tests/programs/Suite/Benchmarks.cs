using System.Diagnostics;
using System.Runtime;
using System.Runtime.CompilerServices;
using BenchmarkDotNet.Attributes;
using BenchmarkDotNet.Configs;
using BenchmarkDotNet.Jobs;

namespace Tests;

public class Hot
{
    readonly int[] heights = new Random(11).GetItems(Enumerable.Range(0, 1000).ToArray(), 200_000);

    // Hotter than any benchmark, and outside the measured iterations.
    [GlobalSetup]
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public void Setup()
    {
        for (int round = 0; round < 300; round++)
            for (int i = 0; i < heights.Length; i++) heights[i] = (heights[i] + round) % 1000;
    }

    static int Larger(int a, int b) => a > b ? a : b;

    // Faster when Larger is not inlined.
    [Benchmark]
    public long Peaks()
    {
        long sum = 0;
        for (int i = 1; i < heights.Length; i++) sum += Larger(heights[i - 1], heights[i]);
        return sum;
    }

    [Benchmark]
    public void Throws() => throw new InvalidOperationException("this benchmark is broken");

    [Benchmark]
    public void WaitsInTheKernel() => Thread.Yield();
}

public class Names
{
    static long Step(long hash, int i) => hash * 31 + i % 7;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Mix(int rounds)
    {
        long hash = 1;
        for (int i = 0; i < rounds; i++) hash = Step(hash, i);
        return hash;
    }

    [Benchmark]
    [Arguments("\"é\", $(x) *\njob.Freeze();")]
    public long Text(string text) => Mix(1000 + text.Length);

    public sealed record Size(int Rounds) { public override string ToString() => "some"; }

    public static IEnumerable<Size> Sizes() => [new(1000), new(2000)];

    [Benchmark]
    [ArgumentsSource(nameof(Sizes))]
    public long Alike(Size size) => Mix(size.Rounds);
}

// Each takes a known time for an operation, whatever the processor.
public class Timed
{
    static void Spin(double microseconds)
    {
        for (long start = Stopwatch.GetTimestamp(); Stopwatch.GetElapsedTime(start).TotalMicroseconds < microseconds;) { }
    }

    [Benchmark(OperationsPerInvoke = 10)]
    public void FiveMicroseconds() => Spin(50);

    bool ready;

    [IterationSetup(Target = nameof(OnceForEachSetup))]
    public void Prepare() => ready = true;

    [Benchmark]
    public void OnceForEachSetup()
    {
        if (!ready) throw new InvalidOperationException("called twice after one setup");
        ready = false;
        Spin(100);
    }
}

// Each job fails in its own words, which shows the settings that it ran under.
[Config(typeof(Config))]
public class Jobs
{
    sealed class Config : ManualConfig
    {
        public Config()
        {
            AddJob(Job.ShortRun, Job.Dry, Job.InProcess);
            AddJob(Job.Default.WithGcConcurrent(false).WithId("Batch"));
            AddJob(Job.Default.WithEnvironmentVariable("SUITE_MARK", "x").WithId("Marked"));
        }
    }

    [Benchmark]
    public void Report() => throw new InvalidOperationException(
        $"latency={GCSettings.LatencyMode} mark={Environment.GetEnvironmentVariable("SUITE_MARK")};");
}
