// dotnet/corefx#10854: a ring buffer wraps its index with a remainder.
static class Ring
{
    sealed class Walker(int[] items)
    {
        int index;

        public int Next()
        {
            index = (index + 1) % items.Length; // cause: division
            return items[index];
        }

        public int NextByTest()
        {
            if (++index == items.Length)
                index = 0;
            return items[index];
        }
    }

    static readonly Walker Queue = new(Data.Random(1000, 9));

    public static long Slow()
    {
        long sum = 0;
        for (int i = 0; i < 500_000; i++)
            sum += Queue.Next();
        return sum;
    }

    public static long Fixed()
    {
        long sum = 0;
        for (int i = 0; i < 500_000; i++)
            sum += Queue.NextByTest();
        return sum;
    }
}
