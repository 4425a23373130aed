// dotnet/runtime#65778: a generic virtual method is looked up at each call.
static class Visitor
{
    abstract class Reader
    {
        public abstract int Size<T>(T item);
        public abstract int SizeOfText(string item);
    }

    sealed class Plain : Reader
    {
        public override int Size<T>(T item) => item is null ? 0 : 8;
        public override int SizeOfText(string item) => item is null ? 0 : 8;
    }

    static Reader reader = new Plain();

    public static long Slow()
    {
        long sum = 0;
        for (int i = 0; i < 300_000; i++)
            sum += reader.Size("text"); // cause: indirect-call shared-generic
        return sum;
    }

    public static long Fixed()
    {
        long sum = 0;
        for (int i = 0; i < 300_000; i++)
            sum += reader.SizeOfText("text");
        return sum;
    }
}
