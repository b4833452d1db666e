namespace Lib;

public static class Setup
{
    public static void Export(string name, string value) => Environment.SetEnvironmentVariable(name, value);

    public static void Enable(string name)
    {
        AppContext.SetSwitch(name, true);
    }

    public static void Save(string path, string text)
    {
        File.WriteAllText(path, text);
    }

    public static void Cache(string name, string text)
    {
        File.WriteAllText(Path.Combine(Path.GetTempPath(), name), text);
    }

    public static void Announce(string name, string value)
    {
        Export(name, value);
    }
}
