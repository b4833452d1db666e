"""Tests that leave timers and threads, or load large packages, as those of an application do."""

import cases
import pytest
from driving import Project

pytestmark = pytest.mark.engine

LIBRARY = """
public static class Rates
{
    public static int Ticking(int n) => n * 2 + 1 + 2 + 3 + 4;

    public static int Working(int n) => n * 3 + 1 + 2;
}
"""
TESTS = """
using Xunit;

public class TimerTests
{
    static readonly Timer Housekeeping = new(_ => Rates.Ticking(1), null, 10, 10);

    [Fact]
    public void Ticking()
    {
        GC.KeepAlive(Housekeeping);
        Seen.Note("timer");
        Thread.Sleep(50);
        Assert.Equal(30, Rates.Ticking(10));
    }
}

public class WorkerTests
{
    [Fact]
    public void Working()
    {
        new Thread(() => Thread.Sleep(Timeout.Infinite)) { IsBackground = true }.Start();
        Seen.Note("thread");
        Assert.Equal(33, Rates.Working(10));
    }
}

static class Seen
{
    public static void Note(string what) => File.WriteAllText(
        Path.Combine(Environment.GetEnvironmentVariable("SEEN"), $"{what}-{Environment.ProcessId}"), "");
}
"""
SEEDING_PROGRAM = """
using Microsoft.EntityFrameworkCore;

var builder = WebApplication.CreateBuilder(args);
builder.Services.AddControllersWithViews();
builder.Services.AddDbContext<Stock>(options => options.UseInMemoryDatabase("stock"));
var app = builder.Build();
using (var scope = app.Services.CreateScope()) scope.ServiceProvider.GetRequiredService<Stock>().Seed();
app.MapDefaultControllerRoute();
app.Run();

public record Item(int Id, int Price);

public class HomeController(Stock stock) : Microsoft.AspNetCore.Mvc.Controller
{
    public object Index() => View(stock.Items.First().Price);
}
"""
SEEDING = """
using Microsoft.EntityFrameworkCore;

public class Stock(DbContextOptions<Stock> options) : DbContext(options)
{
    public DbSet<Item> Items => Set<Item>();

    public void Seed()
    {
        Database.EnsureDeleted();
        Items.Add(new Item(0, 20));
        SaveChanges();
    }
}
"""
VIEW_TESTS = """
using Microsoft.AspNetCore.Mvc.Testing;
using Xunit;

public class ViewTests
{
    [Fact]
    public async Task Shows_the_price() => Assert.Contains("20", await Page());

    [Fact]
    public async Task Shows_a_label() => Assert.Contains("Price", await Page());

    static async Task<string> Page()
    {
        await using var application = new WebApplicationFactory<Program>();
        return await application.CreateClient().GetStringAsync("/");
    }
}
"""
OF_THE_DRY_RUN = 3
"""The most processes of a dry run whose tests leave a thread."""


@pytest.fixture
def seen(tmp_path):
    """The folder in which the tests note their processes."""
    (tmp_path / "seen").mkdir()
    return tmp_path / "seen"


def test_a_timer_that_is_left_costs_no_process_and_a_thread_one_for_each_kill(tmp_path, seen):
    project = Project.copy("dotnet-runs/xunit2", tmp_path / "project")
    project.write("src/Lib/Rates.cs", LIBRARY)
    project.write("tests/Lib.Tests/RatesTests.cs", TESTS)
    project.declare(lib={**cases.DOTNET, "mutate": ["src/Lib/Rates.cs"]})
    output = project.run("baseline", env={"SEEN": str(seen)}, expect=0).output
    assert list(project.verdicts().values()) == ["Killed"] * 8, output
    assert len([*seen.glob("timer-*")]) <= OF_THE_DRY_RUN + 1
    assert len([*seen.glob("thread-*")]) <= OF_THE_DRY_RUN + 3


@pytest.mark.matrix
def test_a_web_application_keeps_its_packages_and_a_kill_rests_on_its_start_up(tmp_path, seen):
    def survivors():
        return {mutant[-1] for mutant, status in project.verdicts().items() if status != "Killed"}

    project = Project.copy("dotnet-web", tmp_path / "project")
    project.declare(lib={**cases.DOTNET, "mutate": ["src/Lib/Prices.cs"]})
    output = project.run("baseline", env={"SEEN": str(seen)}, expect=0).output
    assert (len(project.verdicts()), survivors()) == (5, {"price * count + Postage - Tip(price)"}), output
    copies = [file.name.partition("-") for file in seen.iterdir()]
    assert len({process for process, _, _ in copies}) == 2, "the warm host, and one to settle the survivor"
    assert 7 <= len(copies) <= 9, "two in the dry run, and one or two for each mutant"

    # EF Core builds its model once for each type of context.
    project.edit("src/Lib/Program.cs", "new Item(1, 5)", "new Item(1, 6)")
    output = project.run("baseline", env={"SEEN": str(seen)}, expect=0).output
    assert project.last_run()["tested"] == 5, output


@pytest.mark.matrix
def test_a_view_renders_warm_and_no_kill_rests_on_the_rows_of_an_earlier_reload(tmp_path):
    project = Project.copy("dotnet-web", tmp_path / "project")
    project.edit("src/Lib/Lib.csproj", "Sqlite", "InMemory")
    project.write("src/Lib/Program.cs", SEEDING_PROGRAM)
    project.write("src/Lib/Stock.cs", SEEDING)
    project.write("src/Lib/Views/Home/Index.cshtml", "<p>Price @Model</p>")
    project.write("tests/Lib.Tests/TotalTests.cs", VIEW_TESTS)
    project.declare(lib={**cases.DOTNET, "mutate": ["src/Lib/Stock.cs"]})
    output = project.run("baseline", expect=0).output
    assert "the runner is xunit 2, warm" in output
    statuses = [status for _, status in sorted(project.verdicts().items())]
    assert statuses[0] == "Survived" and set(statuses[1:]) == {"Killed"}, output
