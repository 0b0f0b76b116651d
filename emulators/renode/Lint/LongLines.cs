using System.Collections.Immutable;
using System.Linq;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.Diagnostics;

namespace Testbed.Lint;

/// <summary>Holds lines to .editorconfig's `max_line_length`, which `dotnet format` does not.</summary>
[DiagnosticAnalyzer(LanguageNames.CSharp)]
public sealed class LongLines : DiagnosticAnalyzer
{
    private static readonly DiagnosticDescriptor Rule = new(
        "TB0002", "Long line", "This line is longer than {0} characters", "Style", DiagnosticSeverity.Error,
        isEnabledByDefault: true);

    public override ImmutableArray<DiagnosticDescriptor> SupportedDiagnostics => [Rule];

    public override void Initialize(AnalysisContext context)
    {
        context.EnableConcurrentExecution();
        context.RegisterSyntaxTreeAction(file =>
        {
            var options = file.Options.AnalyzerConfigOptionsProvider.GetOptions(file.Tree);
            if (options.TryGetValue("max_line_length", out var text) && int.TryParse(text, out var most))
            {
                foreach (var line in file.Tree.GetText().Lines.Where(line => line.Span.Length > most))
                {
                    file.ReportDiagnostic(Diagnostic.Create(Rule, file.Tree.GetLocation(line.Span), most));
                }
            }
        });
    }
}
