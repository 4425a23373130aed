using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

static class Copying
{
    [InlineArray(32)] struct Cells { double first; }
    struct Matrix { public Cells Cells; }
    static Matrix matrix;

    [MethodImpl(NoInlining)] static double Corner(Matrix m) => m.Cells[0] + m.Cells[31];

    [MethodImpl(NoInlining)]
    public static long Run()
    {
        long sum = 0;
        for (int i = 0; i < 500; i++)
            sum += (long)Corner(matrix); // copy
        return sum;
    }
}

static class Spilling
{
    static readonly double[] weights = new double[900];

    [MethodImpl(NoInlining)] static void Report(ref double total) { }

    [MethodImpl(NoInlining)]
    public static long Run()
    {
        double total = 0;
        foreach (double weight in weights)
            total += weight; // spill
        Report(ref total);
        return (long)total;
    }
}

static class Capturing
{
    static readonly double[] weights = new double[900];
    static Func<double> latest;

    [MethodImpl(NoInlining)]
    public static long Run()
    {
        double mass = 0;
        latest = () => mass;
        foreach (double weight in weights)
            mass += weight; // spill
        return (long)mass;
    }
}

static class Framing
{
    [InlineArray(56)] struct Names { string first; }

    [MethodImpl(NoInlining)] static int Fill(ref Names names) => 1;

    [MethodImpl(NoInlining)]
    static int Step(int n)
    {
        if (n >= 0) return n; // zeroing
        Names names = default;
        return Fill(ref names);
    }

    [MethodImpl(NoInlining)]
    public static long Run() { long sum = 0; for (int i = 0; i < 500; i++) sum += Step(i); return sum; }
}

static class Visiting
{
    interface IFold { int Fold<T>(T value); }
    class One : IFold { public int Fold<T>(T value) => 1; }
    static IFold folder = new One();

    [MethodImpl(NoInlining)]
    public static long Run()
    {
        long sum = 0;
        for (int i = 0; i < 900; i++)
            sum += folder.Fold(i); // shared-generic
        return sum;
    }
}

static class Marshalling
{
    [DllImport("libc", CharSet = CharSet.Ansi)] static extern nint strlen(string text);

    [MethodImpl(NoInlining)]
    public static long Run()
    {
        long sum = 0;
        for (int i = 0; i < 500; i++)
            sum += strlen("the same text every time"); // interop
        return sum;
    }
}

// Nothing is wrong with these.
static class Summing
{
    static readonly int[] values = new int[900];

    [MethodImpl(NoInlining)]
    public static long Run()
    {
        long sum = 0;
        foreach (int value in values) sum = sum * 31 + value / 7;
        return sum;
    }
}

static class Alternating
{
    static readonly int[] values = Enumerable.Range(0, 900).ToArray();

    [MethodImpl(NoInlining)]
    public static long Run()
    {
        long even = 0, odd = 0;
        foreach (int value in values)
            if (value % 2 == 0) even += value; else odd ^= value;
        return even + odd;
    }
}

// It waits for memory, beside a bounds check that costs nothing.
static class Chasing
{
    static readonly int[] next = Enumerable.Range(0, 1 << 22).Select(i => (int)(i * 1664525L + 1013904223) & ((1 << 22) - 1)).ToArray();
    static int at;

    [MethodImpl(NoInlining)]
    public static long Run()
    {
        int place = at;
        for (int i = 0; i < 500; i++) place = next[place];
        return at = place;
    }
}
