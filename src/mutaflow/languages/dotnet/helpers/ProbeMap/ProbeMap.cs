using System.Collections.Generic;
using System.IO;
using System.IO.MemoryMappedFiles;

namespace Mutaflow;

/// <summary>
/// The file through which one worker's processes learn the active mutant, and record the mutants that they reach.
/// It holds a header, and then a byte for each mutant, in whole words of eight. runners/probe.py makes it.
/// It is mapped into memory, so a child process or a second copy of the library needs no environment variable.
/// </summary>
public sealed unsafe class ProbeMap
{
    public const string FileName = "map";
    const byte Reached = 1, ReachedInStatic = 2;

    // A view that is collected takes its memory along.
    static readonly List<MemoryMappedViewAccessor> Views = [];

    public readonly Header* Head;
    readonly byte* marks;
    readonly int count;

    public ProbeMap(string path)
    {
        var sharing = FileShare.ReadWrite | FileShare.Delete;
        using var file = new FileStream(path, FileMode.Open, FileAccess.ReadWrite, sharing);
        using var mapped = MemoryMappedFile.CreateFromFile(
            file, null, 0, MemoryMappedFileAccess.ReadWrite, HandleInheritability.None, leaveOpen: true);
        var view = mapped.CreateViewAccessor();
        lock (Views) Views.Add(view);
        Head = (Header*)view.SafeMemoryMappedViewHandle.DangerousGetHandle();
        marks = (byte*)(Head + 1);
        count = (int)file.Length - sizeof(Header);
    }

    /// <summary>Records that a mutant was reached.</summary>
    public void Mark(int id, bool inStatic)
    {
        if ((uint)id >= (uint)count) return;
        var mark = inStatic ? ReachedInStatic : Reached;
        if (marks[id] < mark) marks[id] = mark;
    }

    /// <summary>
    /// Moves the mutants that were reached since the last call into the first set.
    /// Those that a static initialiser reached go into both.
    /// </summary>
    public void Drain(ISet<int> reached, ISet<int> statics)
    {
        for (var word = 0; word < count; word += sizeof(long))
        {
            if (*(long*)(marks + word) == 0) continue;
            for (var id = word; id < word + sizeof(long); id++)
            {
                if (marks[id] == 0) continue;
                reached.Add(id);
                if (marks[id] == ReachedInStatic) statics.Add(id);
                marks[id] = 0;
            }
        }
    }

    /// <summary>The start of the file. runners/probe.py has the same fields in the same order.</summary>
    public struct Header
    {
        public int Mutant, Run, IsRecording, StaleCodeRan, OutsideCopyRan, Unused;
    }
}
