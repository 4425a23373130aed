using System.Reflection;
using System.Reflection.Emit;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;
using System.Text.RegularExpressions;

// Usage: Reference ASSEMBLY
// Prints what System.Reflection.Metadata reads in an assembly and its PDB, for comparing with ours.
using var pe = new PEReader(File.OpenRead(args[0]));
using var output = new StreamWriter(Console.OpenStandardOutput());
MetadataReader metadata = pe.GetMetadataReader();
pe.TryOpenAssociatedPortablePdb(
    args[0], path => File.Exists(path) ? File.OpenRead(path) : null, out var provider, out _);
MetadataReader pdb = provider?.GetMetadataReader();
Dictionary<short, OpCode> opcodes = typeof(OpCodes).GetFields(BindingFlags.Public | BindingFlags.Static)
    .Select(field => (OpCode)field.GetValue(null)).ToDictionary(opcode => opcode.Value);

output.WriteLine("mvid " + Convert.ToHexString(metadata.GetGuid(metadata.GetModuleDefinition().Mvid).ToByteArray()));
foreach (DocumentHandle document in pdb?.Documents.ToArray() ?? [])
    output.WriteLine("document " + pdb.GetString(pdb.GetDocument(document).Name));
foreach (MethodDefinitionHandle handle in metadata.MethodDefinitions)
{
    MethodDefinition method = metadata.GetMethodDefinition(handle);
    TypeDefinition type = metadata.GetTypeDefinition(method.GetDeclaringType());
    output.WriteLine($"method {TypeName(type)}{Parameters(type.GetGenericParameters())}"
        + $".{metadata.GetString(method.Name)}{Parameters(method.GetGenericParameters())}");
    if (method.RelativeVirtualAddress != 0)
        PrintCalls(pe.GetMethodBody(method.RelativeVirtualAddress).GetILReader());
    if (pdb != null)
        PrintLines(handle);
}

string TypeName(TypeDefinition type) =>
    (type.IsNested ? TypeName(metadata.GetTypeDefinition(type.GetDeclaringType())) + "+" : "")
    + (metadata.GetString(type.Namespace) is { Length: > 0 } space ? space + "." : "")
    + Regex.Replace(metadata.GetString(type.Name), "`[0-9]+$", "");

string Parameters(GenericParameterHandleCollection parameters) => parameters.Count == 0 ? ""
    : $"<{string.Join(",", parameters.Select(p => metadata.GetString(metadata.GetGenericParameter(p).Name)))}>";

void PrintCalls(BlobReader il)
{
    output.WriteLine($" il {il.Length}");
    while (il.RemainingBytes > 0)
    {
        int offset = il.Offset, first = il.ReadByte();
        OpCode opcode = opcodes[(short)(first == 0xfe ? first << 8 | il.ReadByte() : first)];
        if (opcode == OpCodes.Call || opcode == OpCodes.Callvirt || opcode == OpCodes.Newobj)
        {
            output.WriteLine($" call {offset} {il.ReadInt32():x}");
            continue;
        }
        il.ReadBytes(opcode.OperandType switch
        {
            OperandType.InlineNone => 0,
            OperandType.ShortInlineBrTarget or OperandType.ShortInlineI or OperandType.ShortInlineVar => 1,
            OperandType.InlineVar => 2,
            OperandType.InlineI8 or OperandType.InlineR => 8,
            OperandType.InlineSwitch => 4 * il.ReadInt32(),
            _ => 4,
        });
    }
}

void PrintLines(MethodDefinitionHandle handle)
{
    foreach (SequencePoint point in pdb.GetMethodDebugInformation(handle).GetSequencePoints())
        output.WriteLine(point.IsHidden ? $" point {point.Offset} hidden"
            : $" point {point.Offset} {MetadataTokens.GetRowNumber(point.Document)} "
              + $"{point.StartLine}:{point.StartColumn} {point.EndLine}:{point.EndColumn}");
}
