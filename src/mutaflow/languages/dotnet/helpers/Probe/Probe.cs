using System;
using System.IO;
using System.Threading;

namespace Mutaflow;

/// <summary>
/// What the instrumented library asks in place of Stryker's own switch, and where the user's assemblies record.
/// The rewriter makes them load this assembly by its path, and call these methods by their names.
/// </summary>
public static unsafe class Probe
{
    static readonly string Folder = Path.GetDirectoryName(typeof(Probe).Assembly.Location);

    // Copies of the library outside the worker's bin folders load a second probe, one folder below the map.
    static readonly bool IsOutside = !File.Exists(Path.Combine(Folder, ProbeMap.FileName));
    static readonly ProbeMap Map = new(Path.Combine(Folder, IsOutside ? ".." : ".", ProbeMap.FileName));
    [ThreadStatic] static int staticDepth;

    // To read a thread's own field costs more than all the rest of a switch. This sum is nearly always 0.
    static int depthOfAllThreads;

    /// <summary>Gives the switch for one loaded copy of the library.</summary>
    public static Predicate<int> Attach()
    {
        if (IsOutside) Map.Head->OutsideCopyRan = 1;
        return new Switch(Map).IsActive;
    }

    /// <summary>Says that this thread is in a static initialiser, until the result is disposed.</summary>
    public static IDisposable EnterStatic() => new StaticScope();

    /// <summary>Gives the address at which an assembly marks the units that run.</summary>
    public static IntPtr MarksOf(string assembly) => Map.MarksOf(assembly);

    /// <summary>Gives what an assembly calls before it looks at a variable or a path.</summary>
    public static Action<string, object?> Notes() => Note;

    static void Note(string kind, object? subject)
    {
        var name = subject is FileSystemInfo entry ? entry.FullName : subject as string ?? "";
        try
        {
            if (kind is not ("variable" or "environment")) name = Path.GetFullPath(name);
        }
        catch (Exception error) when (error is ArgumentException or IOException or NotSupportedException)
        {
            return; // no file can have that path
        }
        Map.Note(kind, name);
    }

    /// <summary>The switch of one copy of the library. The copy belongs to the run in which it first asks.</summary>
    sealed class Switch
    {
        readonly ProbeMap map;
        readonly int run;

        public Switch(ProbeMap map)
        {
            this.map = map;
            run = map.Head->Run;
        }

        public bool IsActive(int id)
        {
            var head = map.Head;
            if (head->Run != run)
            {
                head->StaleCodeRan = 1;
                return false;
            }
            if (head->IsRecording != 0) map.Mark(id, depthOfAllThreads > 0 && staticDepth > 0);
            return id == head->Mutant;
        }
    }

    /// <summary>The time that a thread spends in a static initialiser.</summary>
    sealed class StaticScope : IDisposable
    {
        public StaticScope() => Add(1);

        public void Dispose() => Add(-1);

        static void Add(int depth)
        {
            staticDepth += depth;
            Interlocked.Add(ref depthOfAllThreads, depth);
        }
    }
}
