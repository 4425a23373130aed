using System.Diagnostics;
using System.Runtime.CompilerServices;

// dotnet/runtime#87332: the guard at a virtual call is for a class that is now the rare one.
static class WrongGuess
{
    class Codec { public virtual int Encode(int x) => x + 33; }
    class Legacy : Codec { public override int Encode(int x) => x + 44; }

    static readonly int[] Values = Data.Random(1000, 100);
    static readonly Codec First = new(), Second = new Legacy();
    static readonly Stopwatch Age = Stopwatch.StartNew();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Run(Codec codec)
    {
        long sum = 0;
        foreach (int value in Values)
            sum += codec.Encode(value); // cause: stale-guard
        return sum;
    }

    static long Repeat(Codec codec)
    {
        long sum = 0;
        for (int i = 0; i < 500; i++)
            sum += Run(codec);
        return sum;
    }

    public static long Slow() => Repeat(Age.ElapsedMilliseconds < 800 ? First : Second);
    public static long Fixed() => Repeat(Second);
}
