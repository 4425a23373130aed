using System.Runtime.CompilerServices;

// dotnet/coreclr#6001: locals that a handler reads live on the stack.
static class Guarded
{
    static readonly int[] Values = Data.Random(4096, 1000);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Hash(int[] values)
    {
        long a = 1, b = 0;
        try
        {
            foreach (int value in values)
            {
                a = (a ^ value) + b; // cause: spill
                b = (b << 1) ^ a; // cause: spill
            }
        }
        catch (InvalidOperationException)
        {
            Console.Error.WriteLine("the input changed");
        }
        return a + b;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long HashUnguarded(int[] values)
    {
        long a = 1, b = 0;
        foreach (int value in values)
        {
            a = (a ^ value) + b;
            b = (b << 1) ^ a;
        }
        return a + b;
    }

    public static long Slow() => Enumerable.Range(0, 200).Max(_ => Hash(Values));
    public static long Fixed() => Enumerable.Range(0, 200).Max(_ => HashUnguarded(Values));
}
