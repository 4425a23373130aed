// dotnet/coreclr#21615: lower-casing mixed text takes a branch for each character.
static class Lowering
{
    static readonly char[] Text = Data.Random(200_000, 52).Select(i => (char)(i < 26 ? 'A' + i : 'a' + i - 26)).ToArray();
    static readonly char[] Lowered = new char[Text.Length];

    public static long Slow()
    {
        for (int i = 0; i < Text.Length; i++)
        {
            char c = Text[i];
            if ((uint)(c - 'A') <= 'Z' - 'A') // cause: branch
                c = (char)(c | 0x20);
            Lowered[i] = c;
        }
        return Lowered[7];
    }

    public static long Fixed()
    {
        for (int i = 0; i < Text.Length; i++)
        {
            int c = Text[i];
            Lowered[i] = (char)(c | ((('A' - 1 - c) & (c - 'Z' - 1)) >> 31 & 0x20));
        }
        return Lowered[7];
    }
}
