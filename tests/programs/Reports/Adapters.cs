// zeroc-ice/ice#619: a missing key is found by catching the exception.
static class Adapters
{
    static readonly Dictionary<int, int> Known = Enumerable.Range(0, 100).ToDictionary(i => i);

    static int Find(int id)
    {
        try
        {
            return Known[id]; // cause: exception
        }
        catch (KeyNotFoundException)
        {
            return -1;
        }
    }

    public static long Slow() => Enumerable.Range(0, 10_000).Sum(i => Find(i % 103));
    public static long Fixed() => Enumerable.Range(0, 10_000).Sum(i => Known.GetValueOrDefault(i % 103, -1));
}
