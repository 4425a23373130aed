using System.Diagnostics;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;

// Has markup in a method's name, in a source path and in source lines, all in hot code.
// Usage: Markup BATCHES [ANYTHING [twins]]
if (args is [_, _, "twins"]) Twins.Run();
var method = new DynamicMethod("</script><img src=name onerror=alert(1)>", typeof(long), [typeof(long)]);
var il = method.GetILGenerator();
il.Emit(OpCodes.Ldarg_0);
for (int i = 0; i < 40; i++)
{
    il.Emit(OpCodes.Ldc_I8, 6364136223846793005 + i);
    il.Emit(i % 2 == 0 ? OpCodes.Mul : OpCodes.Xor);
}
il.Emit(OpCodes.Ret);
var mix = method.CreateDelegate<Func<long, long>>();

long total = 0;
long[] values = new long[200_000];
for (int batch = int.Parse(args[0]); batch > 0; batch--)
{
    long start = Stopwatch.GetTimestamp();
    for (int i = 0; i < 5_000; i++) total = mix(total);
    total += Hot.Sum(values, batch | 1);
    Console.WriteLine($"batch_us={Stopwatch.GetElapsedTime(start).TotalMicroseconds:F1}");
}

static class Hot
{
    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    public static long Sum(long[] values, int divisor)
    {
        long sum = 0;
        for (int i = 0; i < values.Length; i++)
        {
            values[i] = i / divisor + (i / divisor >> 1) + "<!--<script><img src=line>".Length;
            sum = Elsewhere(sum, values[i]);
        }
        return sum;
    }

#line 1 "<img src=path onerror=alert(1)>.cs"
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static long Elsewhere(long sum, long value)
    {
        if (value > sum) sum ^= value;
        return sum + 1;
    }
}
