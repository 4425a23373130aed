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
app.Run();

record Order(int Id, string Customer, int Quantity, double Price);
record Total(string Customer, int Orders, double Amount);
