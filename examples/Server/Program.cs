// A small JSON API on a free loopback port, for `jitscope compare --ready ... --load ...`.
// It prints "Now listening on: http://127.0.0.1:PORT" once it is ready.
var builder = WebApplication.CreateSlimBuilder(args);
builder.WebHost.UseUrls(builder.Configuration["urls"] ?? "http://127.0.0.1:0");
builder.Logging.AddFilter("Microsoft.AspNetCore", LogLevel.Warning);
var app = builder.Build();

var orders = Enumerable.Range(0, 500)
    .Select(i => new Order(i, $"customer-{i % 23}", i % 7 + 1, 9.5 + i % 40))
    .ToArray();

app.MapGet("/", () => orders
    .Where(order => order.Quantity > 2)
    .GroupBy(order => order.Customer)
    .Select(group => new Total(group.Key, group.Count(), group.Sum(order => order.Quantity * order.Price)))
    .OrderByDescending(total => total.Amount)
    .Take(10));

// Load /postage/letters and then /postage/parcels, and the code is tuned for the wrong one: see `jitscope reprofile`.
app.MapGet("/postage/{kind}", (string kind) => Postage.Quote(kind == "letters" ? new Letters() : new Parcels(), orders));
app.Run();

record Order(int Id, string Customer, int Quantity, double Price);
record Total(string Customer, int Orders, double Amount);

interface IRate { int Of(int weight); }
sealed class Letters : IRate { public int Of(int weight) => weight + 1; }
sealed class Parcels : IRate { public int Of(int weight) => weight * 3; }

static class Postage
{
    static int Price(IRate rate, Order order, int zone) => rate.Of(order.Quantity + zone);

    // Else it is inlined into the endpoint's dynamic method, which has no profile to go stale.
    [System.Runtime.CompilerServices.MethodImpl(System.Runtime.CompilerServices.MethodImplOptions.NoInlining)]
    public static string Quote(IRate rate, Order[] orders)
    {
        long sum = 0;
        for (int zone = 0; zone < 20; zone++)
            foreach (var order in orders) sum += Price(rate, order, zone);
        return string.Concat(rate.GetType().Name, ": ", sum.ToString());
    }
}
