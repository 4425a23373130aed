using System.Runtime.InteropServices;

// dotnet/corefx#36071: a bool and SetLastError make a small native call go through a stub.
static class Marshalled
{
    [DllImport("libc", EntryPoint = "isalpha", SetLastError = true)] static extern bool IsLetter(int c);
    [DllImport("libc", EntryPoint = "isalpha")] static extern int IsLetterPlain(int c);

    public static long Slow()
    {
        long sum = 0;
        for (int i = 0; i < 200_000; i++)
            sum += IsLetter(i & 127) ? 1 : 0; // cause: interop
        return sum;
    }

    public static long Fixed()
    {
        long sum = 0;
        for (int i = 0; i < 200_000; i++)
            sum += IsLetterPlain(i & 127) != 0 ? 1 : 0;
        return sum;
    }
}
