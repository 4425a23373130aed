using System.Runtime.CompilerServices;

// martinothamar/Mediator#44: a struct that is not readonly is passed with `in`, and copied for each call.
static class Defensive
{
    unsafe struct Message
    {
        public fixed long Fields[40];
        [MethodImpl(MethodImplOptions.NoInlining)] public long Field(int i) => Fields[i];
        [MethodImpl(MethodImplOptions.NoInlining)] public readonly long ReadField(int i) => Fields[i];
    }

    static Message message = default;

    static long Handle(in Message received)
    {
        long sum = 0;
        for (int i = 0; i < 200_000; i++)
            sum += received.Field(i & 31); // cause: copy
        return sum;
    }

    static long HandleInPlace(in Message received)
    {
        long sum = 0;
        for (int i = 0; i < 200_000; i++)
            sum += received.ReadField(i & 31);
        return sum;
    }

    public static long Slow() => Handle(message);
    public static long Fixed() => HandleInPlace(message);
}
