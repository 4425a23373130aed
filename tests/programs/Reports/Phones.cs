using System.Text.RegularExpressions;

// dotnet/runtime#77242: a compiled regular expression is made for each call.
static class Phones
{
    static readonly Regex Kept = new("[^0-9]+", RegexOptions.Compiled);

    static string Digits(string number) =>
        new Regex("[^0-9]+", RegexOptions.Compiled).Replace(number, ""); // cause: jit

    public static long Slow() => Enumerable.Range(0, 5).Sum(_ => Digits("+44 (0)20 7946-0000").Length);
    public static long Fixed() => Enumerable.Range(0, 5).Sum(_ => Kept.Replace("+44 (0)20 7946-0000", "").Length);
}
