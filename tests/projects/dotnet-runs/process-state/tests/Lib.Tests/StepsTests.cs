using Newtonsoft.Json;
using Xunit;

namespace Lib.Tests;

public class StepsTests
{
    // It looks at the process before it calls the library, so a mutant's leak fails only the next mutant's run.
    [Fact]
    public void Steps_start_from_a_clean_process()
    {
        Assert.Null(Environment.GetEnvironmentVariable("LIB_MODE"));
        Assert.True(File.Exists("Lib.Tests.dll"));
        Assert.NotEqual("minus1", (-1).ToString());
        Assert.False(File.Exists(Path.Combine(AppContext.BaseDirectory, "lib.lock")));
        Assert.False(Mutex.TryOpenExisting($"lib-{Environment.ProcessId}", out _));
        Assert.Equal("[1]", JsonConvert.SerializeObject(new[] { 1 }));

        Assert.Equal(1, Steps.Variable(1, false));
        Assert.Equal(1, Steps.Folder(1, false));
        Assert.Equal(1, Steps.Culture(1, false));
        Assert.Equal(1, Steps.File(1, false));
        Assert.Equal(1, Steps.Thread(1, false));
        Assert.Equal(1, Steps.Package(1, false));
        Assert.Equal(6, Steps.Total(2, 3));
        Assert.Equal(7, Steps.WithFee(7, 0));
    }
}
