using System.Runtime.CompilerServices;

// Compiled alone, Lower is a conditional move. Inlined into the loop it becomes a branch that random
// levels make unpredictable, so there inlining is the slower choice.
sealed class Stock
{
    const int Shelves = 64, Days = 8000;

    readonly bool planted;
    readonly int[][] levels = new int[Shelves][];
    readonly long[] expected = new long[Shelves];
    int turn;

    public Stock(bool planted)
    {
        this.planted = planted;
        var random = new Random(11);
        for (int shelf = 0; shelf < Shelves; shelf++)
        {
            int[] days = levels[shelf] = new int[Days];
            for (int day = 0; day < Days; day++) days[day] = random.Next(1000);
            for (int day = 1; day < Days; day++) expected[shelf] += Math.Min(days[day - 1], days[day]);
        }
    }

    static int Lower(int a, int b) => a < b ? a : b;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Lows(int[] days)
    {
        long sum = 0;
        for (int i = 1; i < days.Length; i++) sum += Lower(days[i - 1], days[i]);
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long LowsWithoutBranch(int[] days)
    {
        long sum = 0;
        for (int i = 1; i < days.Length; i++)
        {
            int fall = days[i] - days[i - 1];
            sum += days[i - 1] + (fall & (fall >> 31));
        }
        return sum;
    }

    public bool Audit(out long low)
    {
        int shelf = Interlocked.Increment(ref turn) & (Shelves - 1);
        low = planted ? Lows(levels[shelf]) : LowsWithoutBranch(levels[shelf]);
        return low == expected[shelf];
    }
}
