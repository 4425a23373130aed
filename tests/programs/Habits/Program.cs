using System.Diagnostics;

// Usage: Habits HABIT[-THREADS] SECONDS. Calls that method of Habits over and over.
string[] words = args[0].Split('-');
var habit = typeof(Habits).GetMethod(words[0])!.CreateDelegate<Func<int, long>>();
double seconds = double.Parse(args[1]);
long calls = 0;
Thread[] threads = [.. Enumerable.Range(0, words.Length > 1 ? int.Parse(words[1]) : 1).Select(_ => new Thread(Run))];
foreach (Thread thread in threads) thread.Start();
foreach (Thread thread in threads) thread.Join();
Console.WriteLine($"calls={calls}");

void Run()
{
    int size = 1;
    for (var clock = Stopwatch.StartNew(); clock.Elapsed.TotalSeconds < seconds;)
    {
        long start = clock.ElapsedMilliseconds;
        Batch(habit, size);
        Interlocked.Add(ref calls, size);
        if (clock.ElapsedMilliseconds == start) size *= 2;
    }
}

static void Batch(Func<int, long> habit, int size)
{
    for (int i = 0; i < size; i++) habit(i);
}
