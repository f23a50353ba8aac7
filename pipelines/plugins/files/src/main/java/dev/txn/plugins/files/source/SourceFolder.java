package dev.txn.plugins.files.source;

import static java.util.Objects.requireNonNull;

import dev.txn.api.PluginContext;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;

/** Lists the files of a glob, and gives each a name that holds when the pipeline's folder moves. */
final class SourceFolder {
  private final Glob glob;
  private final PluginContext context;
  private final Path start;
  private final Pattern ownOutput;

  SourceFolder(Glob glob, PluginContext context) {
    this.glob = glob;
    this.context = context;
    this.start = context.pipelineFolder().resolve(glob.base()).normalize();
    this.ownOutput = Pattern.compile(Pattern.quote(context.pipelineName()) + "-\\d{10}[-.].*");
  }

  /** The folder that the search starts in, named as files are. */
  Path base() {
    return nameOf(Files.isRegularFile(start) ? requireNonNull(start.getParent()) : start);
  }

  /** The regular files that match, in name order. */
  List<FoundFile> list() throws IOException {
    if (!Files.exists(start)) {
      context.warn("nothing matches " + glob + ", since " + start + " does not exist");
    }
    List<FoundFile> files = new ArrayList<>();
    for (Path path : glob.find(start)) {
      String name = nameOf(path).toString();
      if (name.indexOf('\uFFFD') >= 0 && !Files.exists(context.pipelineFolder().resolve(name))) {
        context.warn(name + " is not read, since its name is not valid UTF-8; rename it");
      } else if (!isOwnOutput(path)) {
        FileStatus.of(path).ifPresent(status -> files.add(new FoundFile(name, path, status)));
      }
    }
    files.sort(Comparator.comparing(FoundFile::name));
    return files;
  }

  private Path nameOf(Path path) {
    Path home = context.pipelineFolder();
    return glob.base().isAbsolute() && !path.startsWith(home) ? path : home.relativize(path);
  }

  // Otherwise a glob that covers an output's folder would feed each run the last one's rows.
  private boolean isOwnOutput(Path path) {
    return ownOutput.matcher(String.valueOf(path.getFileName())).matches()
        && Files.isDirectory(path.resolveSibling(".txn-" + context.pipelineName()));
  }
}
