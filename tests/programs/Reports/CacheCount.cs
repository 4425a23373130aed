using System.Collections.Concurrent;

// dotnet/msbuild#11212: a cache asks ConcurrentDictionary for its Count, which takes every lock.
static class CacheCount
{
    static readonly ConcurrentDictionary<int, int> Cache = new();
    static int count;

    static void Intern(int key)
    {
        Cache.TryAdd(key, key);
        if (Cache.Count > 5000) // cause: lock callee
            Cache.Clear();
    }

    static void InternCounting(int key)
    {
        if (Cache.TryAdd(key, key) && Interlocked.Increment(ref count) > 5000)
            Cache.Clear();
    }

    static long OnTwoThreads(Action<int> intern)
    {
        Parallel.For(0, 2, _ =>
        {
            for (int i = 0; i < 5000; i++)
                intern(i & 1023);
        });
        return 0;
    }

    public static long Slow() => OnTwoThreads(Intern);
    public static long Fixed() => OnTwoThreads(InternCounting);
}
