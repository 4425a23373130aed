// A small JSON API on a free loopback port. It prints "Now listening on: http://127.0.0.1:PORT" once it is ready.
// traffic.lua makes wrk ask for a mix of its pages. Each answer is checked, and a wrong one gets status 500.
//
//   --plant true     /stock has a harmful inline, for `jitscope explore` to find
//   --plugins true   /plugin runs in a collectible assembly, which is replaced twice a second
var builder = WebApplication.CreateSlimBuilder(args);
builder.WebHost.UseUrls(builder.Configuration["urls"] ?? "http://127.0.0.1:0");
builder.Logging.AddFilter("Microsoft.AspNetCore", LogLevel.Warning);
var app = builder.Build();

var orders = Orders.Make(500);
var stock = new Stock(planted: builder.Configuration.GetValue<bool>("plant"));
var plugins = new Plugins(collectible: builder.Configuration.GetValue<bool>("plugins"));
var ledger = new Ledger();
IRate usual = new Letters();

app.MapGet("/", (HttpResponse response) =>
{
    var best = Orders.BestCustomers(orders);
    return ledger.Check(response, Orders.AreBest(best), best);
});
app.MapGet("/search", (HttpResponse response) =>
{
    int found = Orders.Search(orders, "CUSTOMER-7");
    return ledger.Check(response, found == 22, found);
});
app.MapGet("/stock", (HttpResponse response) => ledger.Check(response, stock.Audit(out long low), low));
app.MapGet("/plugin", (HttpResponse response) => ledger.Check(response, plugins.Run(out uint digest), digest));

// Load /postage/letters and then /postage/parcels, and the code is tuned for the wrong one: see `jitscope reprofile`.
// /shift/parcels does the same to the traffic that asks for /postage.
app.MapGet("/postage/{kind}", (HttpResponse response, string kind) => Quote(response, Postage.Rate(kind)));
app.MapGet("/postage", (HttpResponse response) => Quote(response, usual));
app.MapGet("/shift/{kind}", (string kind) => (usual = Postage.Rate(kind)).GetType().Name);

app.MapGet("/ledger", ledger.Read);
app.Run();

string Quote(HttpResponse response, IRate rate)
{
    string quote = Postage.Quote(rate, orders);
    return ledger.Check(response, quote is "Letters: 144880" or "Parcels: 404640", quote);
}
