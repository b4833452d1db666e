// A data collector inside VSTest's test host, which gives each test the mutants that it reached.
// It writes a line for each stretch of time: the running test's id or nothing, the mutants, and the static ones.
using System.Collections.Generic;
using System.IO;
using System.Xml;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.DataCollection;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.DataCollector.InProcDataCollector;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.InProcDataCollector;

namespace Mutaflow;

public sealed class Collector : InProcDataCollection
{
    readonly List<string> running = new();
    ProbeMap map;
    string output;

    public void Initialize(IDataCollectionSink sink) { }

    public void TestSessionStart(TestSessionStartArgs start)
    {
        var configuration = new XmlDocument();
        configuration.LoadXml(start.Configuration);
        map = new ProbeMap(configuration.SelectSingleNode("//Map").InnerText);
        output = configuration.SelectSingleNode("//Output").InnerText;
    }

    public void TestCaseStart(TestCaseStartArgs start)
    {
        lock (running)
        {
            Attribute();
            running.Add(start.TestCase.Id.ToString());
        }
    }

    public void TestCaseEnd(TestCaseEndArgs end)
    {
        lock (running)
        {
            Attribute();
            running.Remove(end.DataCollectionContext.TestCase.Id.ToString());
        }
    }

    public void TestSessionEnd(TestSessionEndArgs end) { }

    /// <summary>If tests overlap, each gets all that was reached meanwhile.</summary>
    void Attribute()
    {
        HashSet<int> reached = new(), statics = new();
        map.Drain(reached, statics);
        if (reached.Count > 0) File.AppendAllText(output, $"{string.Join(" ", running)};{string.Join(" ", reached)};{string.Join(" ", statics)}\n");
    }
}
