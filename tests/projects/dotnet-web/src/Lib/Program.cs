using Microsoft.EntityFrameworkCore;

var builder = WebApplication.CreateBuilder(args);
builder.Services.AddDbContext<Stock>(options => options.UseSqlite("Filename=:memory:"));
// Its middleware leaves a timer that ticks ten times a second.
builder.Services.AddRateLimiter(_ => { });
var app = builder.Build();
app.UseRateLimiter();
app.MapGet("/total/{count}", (Stock stock, int count) => Prices.Total(stock.Price(), count));
app.Run();

public record Item(int Id, int Price);

public class Stock(DbContextOptions<Stock> options) : DbContext(options)
{
    protected override void OnModelCreating(ModelBuilder model) => model.Entity<Item>().HasData(new Item(1, 5));

    public int Price()
    {
        Database.OpenConnection();
        Database.EnsureCreated();
        return Set<Item>().Single().Price;
    }
}
