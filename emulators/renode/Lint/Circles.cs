using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Collections.Immutable;
using System.IO;
using System.Linq;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp.Syntax;
using Microsoft.CodeAnalysis.Diagnostics;

namespace Testbed.Lint;

/// <summary>
/// Finds files, and folders, that use each other in a circle. A file uses those that declare what its
/// expressions name or have as their type, so the parts of a partial class count as files of their own.
/// </summary>
[DiagnosticAnalyzer(LanguageNames.CSharp)]
public sealed class Circles : DiagnosticAnalyzer
{
    private static readonly DiagnosticDescriptor Rule = new(
        "TB0001", "Circle", "These use each other in a circle: {0}", "Design", DiagnosticSeverity.Error,
        isEnabledByDefault: true, customTags: WellKnownDiagnosticTags.CompilationEnd);

    public override ImmutableArray<DiagnosticDescriptor> SupportedDiagnostics => [Rule];

    public override void Initialize(AnalysisContext context)
    {
        context.EnableConcurrentExecution();
        context.RegisterCompilationStartAction(start =>
        {
            var uses = new ConcurrentBag<Use>();
            start.RegisterSemanticModelAction(file => UsesIn(file.SemanticModel).ToList().ForEach(uses.Add));
            start.RegisterCompilationEndAction(end =>
            {
                Report(end, uses, path => path);
                Report(end, uses, path => Path.GetDirectoryName(path)!);
            });
        });
    }

    private static IEnumerable<Use> UsesIn(SemanticModel model) =>
        from node in model.SyntaxTree.GetRoot().DescendantNodes().OfType<ExpressionSyntax>()
        from symbol in new[] { model.GetSymbolInfo(node).Symbol, model.GetTypeInfo(node).Type }
        where symbol is not (null or INamespaceSymbol)
        let declaring = symbol.OriginalDefinition.Locations.Select(at => at.SourceTree).OfType<SyntaxTree>()
        where !declaring.Contains(model.SyntaxTree)
        from used in declaring
        select new Use(model.SyntaxTree.FilePath, used.FilePath, node.GetLocation());

    private static void Report(
        CompilationAnalysisContext context, IEnumerable<Use> uses, Func<string, string> unitOf)
    {
        var usesOf = uses
            .OrderBy(use => use.User, StringComparer.Ordinal).ThenBy(use => use.Place.SourceSpan.Start)
            .Select(use => use with { User = unitOf(use.User), Used = unitOf(use.Used) })
            .Where(use => use.User != use.Used)
            .DistinctBy(use => (use.User, use.Used))
            .ToLookup(use => use.User);
        var visited = new HashSet<string>();
        foreach (var unit in usesOf)
        {
            Visit(unit.Key, []);
        }

        void Visit(string unit, ImmutableList<Use> way)
        {
            var start = way.FindIndex(use => use.User == unit);
            if (start >= 0)
            {
                var steps = string.Join("; ", way.Skip(start).Select(Describe));
                context.ReportDiagnostic(Diagnostic.Create(Rule, way[^1].Place, steps));
            }
            else if (visited.Add(unit))
            {
                usesOf[unit].ToList().ForEach(use => Visit(use.Used, way.Add(use)));
            }
        }
    }

    private static string Describe(Use use)
    {
        var span = use.Place.GetLineSpan();
        var line = span.StartLinePosition.Line + 1;
        return $"{Path.GetFileName(span.Path)}:{line} uses {Path.GetFileName(use.Used)}";
    }

    private sealed record Use(string User, string Used, Location Place);
}
