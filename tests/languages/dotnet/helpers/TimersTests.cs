namespace Mutaflow.Tests;

/// <summary>The timers that a run leaves stand still until a run in the same state follows.</summary>
public sealed class TimersTests
{
    [Fact]
    public void Timers_and_delays_are_stopped_and_go_on_again()
    {
        using var timer = new Timer(_ => { }, null, TimeSpan.FromHours(1), TimeSpan.FromHours(1));
        using var cancel = new CancellationTokenSource();
        _ = Task.Delay(TimeSpan.FromHours(1), cancel.Token);
        var timers = new Timers();
        var (wasAny, whileStopped) = (timers.Stop(), Timer.ActiveCount);
        timers.Resume();
        Assert.Equal((true, 0), (wasAny, whileStopped));
        Assert.InRange(Timer.ActiveCount, 2, long.MaxValue);
        cancel.Cancel();
    }
}
