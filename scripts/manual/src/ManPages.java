import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.commonmark.ext.gfm.tables.TableBlock;
import org.commonmark.ext.gfm.tables.TablesExtension;
import org.commonmark.node.BulletList;
import org.commonmark.node.Code;
import org.commonmark.node.Emphasis;
import org.commonmark.node.FencedCodeBlock;
import org.commonmark.node.Heading;
import org.commonmark.node.HtmlBlock;
import org.commonmark.node.Link;
import org.commonmark.node.ListBlock;
import org.commonmark.node.Node;
import org.commonmark.node.Paragraph;
import org.commonmark.node.SoftLineBreak;
import org.commonmark.node.StrongEmphasis;
import org.commonmark.node.Text;
import org.commonmark.parser.Parser;

/**
 * Turns the manual's Markdown into man pages. Arguments: FROM TO VERSION DATE. A page starts with
 * its title and one sentence. A table becomes a list, since few would fit into 80 columns.
 */
public final class ManPages {
  private static final int LONGEST_LINE = 78;

  private final List<String> lines = new ArrayList<>();

  private ManPages() {}

  public static void main(String[] arguments) throws IOException {
    Parser parser = Parser.builder().extensions(List.of(TablesExtension.create())).build();
    try (Stream<Path> sources = Files.list(Path.of(arguments[0]))) {
      for (Path source : sources.toList()) {
        String[] name = source.getFileName().toString().split("\\.");
        ManPages page = new ManPages();
        page.lines.add(
            ".TH %s %s %s \"txn %s\" \"txn manual\""
                .formatted(name[0].toUpperCase(Locale.ROOT), name[1], arguments[3], arguments[2]));
        page.body(name[0], parser.parse(Files.readString(source)));
        Files.write(
            Files.createDirectories(Path.of(arguments[1], "man" + name[1]))
                .resolve(name[0] + "." + name[1]),
            page.lines);
      }
    }
  }

  private void body(String name, Node document) {
    List<Node> blocks =
        childrenOf(document).stream().filter(block -> !(block instanceof HtmlBlock)).toList();
    lines.add(".SH NAME");
    text(name + " \\- " + inline(blocks.get(1)).replaceFirst("\\.$", ""));
    if (!(blocks.get(2) instanceof Heading)) {
      lines.add(".SH DESCRIPTION");
    }
    blocks.subList(2, blocks.size()).forEach(this::block);
  }

  private void block(Node node) {
    if (node instanceof Heading heading) {
      String title =
          childrenOf(heading).stream()
              .map(part -> escaped(((Text) part).getLiteral().toUpperCase(Locale.ROOT)))
              .collect(Collectors.joining());
      lines.add(heading.getLevel() == 2 ? ".SH " + title : ".SS " + inline(heading));
    } else if (node instanceof Paragraph) {
      startParagraph();
      text(inline(node));
    } else if (node instanceof FencedCodeBlock code) {
      startParagraph();
      lines.addAll(List.of(".RS 4", ".nf"));
      code.getLiteral().lines().forEach(line -> lines.add("\\&" + escaped(line.stripTrailing())));
      lines.addAll(List.of(".fi", ".RE"));
    } else if (node instanceof ListBlock) {
      int number = 0;
      for (Node item : childrenOf(node)) {
        lines.add(node instanceof BulletList ? ".IP \\(bu 3" : ".IP " + ++number + ". 3");
        childrenOf(item).forEach(paragraph -> text(inline(paragraph)));
      }
    } else if (node instanceof TableBlock) {
      table(node);
    } else {
      throw new IllegalArgumentException("a man page cannot hold " + node);
    }
  }

  /**
   * Each row is an entry under its first cell. The others follow their headings, but for a last one
   * that explains.
   */
  private void table(Node table) {
    List<String> headings =
        childrenOf(table.getFirstChild().getFirstChild()).stream().map(ManPages::inline).toList();
    for (Node row : childrenOf(table.getLastChild())) {
      List<String> cells = childrenOf(row).stream().map(ManPages::inline).toList();
      lines.addAll(List.of(".TP", "\\&" + cells.get(0)));
      int first = lines.size();
      for (int i = 1; i < cells.size(); i++) {
        if (!cells.get(i).isEmpty()) {
          if (lines.size() > first) {
            lines.add(".br");
          }
          text(
              (cells.size() == 2 || headings.get(i).equals("Meaning")
                      ? ""
                      : "\\fI" + headings.get(i) + ":\\fR ")
                  + cells.get(i));
        }
      }
    }
  }

  private void startParagraph() {
    if (!lines.get(lines.size() - 1).matches("\\.S[HS] .*")) {
      lines.add(".PP");
    }
  }

  private void text(String roff) {
    String line = "";
    for (String word : roff.strip().split(" +")) {
      if (!line.isEmpty() && line.length() + word.length() >= LONGEST_LINE) {
        lines.add(line);
        line = "";
      }
      String firstWord = word.startsWith(".") ? "\\&" + word : word;
      line = line.isEmpty() ? firstWord : line + " " + word;
    }
    lines.add(line);
  }

  private static String inline(Node node) {
    if (node instanceof Text text) {
      return escaped(text.getLiteral());
    } else if (node instanceof Code code) {
      return "\\fB" + escaped(code.getLiteral()) + "\\fR";
    } else if (node instanceof SoftLineBreak) {
      return " ";
    }
    String inner = childrenOf(node).stream().map(ManPages::inline).collect(Collectors.joining());
    if (node instanceof Link link) {
      String place =
          escaped(
              link.getDestination()
                  .replaceFirst("\\.(\\d)\\.md.*", "($1)")
                  .replace("../pipelines/", "share/txn/"));
      return place.startsWith("#") || place.equals(inner) ? inner : inner + " (" + place + ")";
    }
    if (node instanceof StrongEmphasis) {
      return "\\fB" + inner + "\\fR";
    }
    return node instanceof Emphasis ? "\\fI" + inner + "\\fR" : inner;
  }

  /** So that what is copied from a terminal is what was written. */
  private static String escaped(String text) {
    return text.replace("\\", "\\e")
        .replace("-", "\\-")
        .replace("'", "\\(aq")
        .replace("`", "\\(ga")
        .replace("^", "\\(ha")
        .replace("~", "\\(ti")
        .codePoints()
        .mapToObj(c -> c < 128 ? Character.toString(c) : "\\[u%04X]".formatted(c))
        .collect(Collectors.joining());
  }

  private static List<Node> childrenOf(Node node) {
    return Stream.iterate(node.getFirstChild(), child -> child != null, Node::getNext).toList();
  }
}
