using System;
using System.Diagnostics;
using System.Runtime.CompilerServices;

int divisor = int.Parse(Environment.GetEnvironmentVariable("DIVISOR"));
for (var whole = Stopwatch.StartNew(); whole.Elapsed.TotalSeconds < double.Parse(args[0]);)
{
    var batch = Stopwatch.StartNew();
    for (int i = 0; i < 1000; i++) Launched.Sum(divisor);
    Console.WriteLine($"batch_us={batch.Elapsed.TotalMicroseconds}");
}

static class Launched
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long Sum(int divisor)
    {
        long sum = 0;
        for (int i = 0; i < 500; i++) sum += i / divisor + i / divisor % 3;
        return sum;
    }
}
