using System;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.IO.MemoryMappedFiles;
using System.Runtime.CompilerServices;
using System.Text;

namespace Mutaflow;

/// <summary>
/// The file through which one worker's processes learn the active mutant, and record what they reach.
/// It holds a header, a byte for each mutant and then one for each unit, in whole words of eight.
/// So a unit's mark is drained as a mutant's is, with a higher id. runners/probe.py makes the file.
/// It is mapped into memory, so a child process or a second copy of the library needs no environment variable.
/// </summary>
public sealed unsafe class ProbeMap
{
    public const string FileName = "map";
    const string AssembliesFile = "assemblies", NotesFolder = "notes";
    const byte Reached = 1, ReachedInStatic = 2;

    static readonly UTF8Encoding Lenient = new(encoderShouldEmitUTF8Identifier: false, throwOnInvalidBytes: false);

    // A view that is collected takes its memory along.
    static readonly List<MemoryMappedViewAccessor> Views = [];

    public readonly Header* Head;
    readonly byte* marks;
    readonly int count;
    readonly string folder, notesFile;
    readonly HashSet<string> noted = [];
    int notedInTurn;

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
        folder = Path.GetDirectoryName(Path.GetFullPath(path));
        notesFile = Path.Combine(folder, NotesFolder, Guid.NewGuid().ToString("N"));
    }

    /// <summary>The address of the marks of an assembly's units. A file has each one's name, and then its first id.</summary>
    public IntPtr MarksOf(string assembly)
    {
        var lines = File.ReadAllLines(Path.Combine(folder, AssembliesFile));
        var first = lines[Array.IndexOf(lines, assembly) + 1];
        return (IntPtr)(marks + int.Parse(first, CultureInfo.InvariantCulture));
    }

    /// <summary>Records a read at once, so that it outlives a crash. Each turn needs it only once.</summary>
    public void Note(string kind, string subject)
    {
        lock (noted)
        {
            if (notedInTurn != Head->Turn) noted.Clear();
            notedInTurn = Head->Turn;
            var note = $"{kind}:{subject}\0";
            if (noted.Add(note)) File.AppendAllText(notesFile, note, Lenient);
        }
    }

    /// <summary>Records that a mutant was reached. After the first time, that only reads its byte.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Mark(int id, bool inStatic)
    {
        if ((uint)id >= (uint)Head->FirstUnit) return;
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
        public int Mutant, Run, IsRecording, StaleCodeRan, OutsideCopyRan, FirstUnit, Turn, Unused;
    }
}
