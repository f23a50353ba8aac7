package dev.txn.plugins.files.zip;

import dev.txn.api.source.ByteInput;
import dev.txn.api.source.DamagedInput;
import dev.txn.plugins.files.compression.DecompressedInput;
import dev.txn.plugins.files.compression.ExpansionLimit;
import dev.txn.plugins.files.source.Glob;
import dev.txn.plugins.files.source.SourceFolder;
import dev.txn.plugins.files.source.StoredInput;
import dev.txn.plugins.files.source.UnpackSettings;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Chooses the members of a zip that are input, and names each like {@code in/a.zip/orders.csv}.
 * Such a name is only text: no file is ever written or opened under it.
 */
public final class ZipMembers {
  private static final int FILE_TYPE_BITS = 0xF000;
  private static final int LINK = 0xA000;
  private static final int NAMES_SHOWN = 3;

  private ZipMembers() {}

  /**
   * Returns the members in name order, so that their order in the zip does not matter. Throws
   * {@link DamagedInput} if there is none, or one that cannot be read.
   */
  public static List<ByteInput> open(
      String zipName, StoredInput.Version zip, UnpackSettings settings, boolean takesWorkbooks)
      throws IOException {
    ZipDirectory.Listing listing = ZipDirectory.read(zipName, zip);
    ExpansionLimit limit = new ExpansionLimit(settings.maxExpansion());
    Glob glob = settings.members();
    List<ZipDirectory.Entry> entries = listing.entries();
    Map<String, Integer> uses = new HashMap<>();
    List<ZipMember> members = new ArrayList<>();
    for (int i = 0; i < entries.size(); i++) {
      ZipDirectory.Entry entry = entries.get(i);
      if (isVisibleFile(entry)
          && (glob == null || glob.matchesWhole(String.join("/", partsOf(entry))))) {
        long end = i + 1 < entries.size() ? entries.get(i + 1).offset() : listing.end();
        members.add(
            new ZipMember(zipName + "/" + unique(pathOf(entry), uses), entry, end, zip, limit));
      }
    }
    if (members.isEmpty()) {
      throw nothingToRead(zipName, entries);
    }
    // An empty file, such as Spark's _SUCCESS, is no input. A zip of nothing else is an empty
    // input.
    if (!members.stream().allMatch(ZipMembers::isEmpty)) {
      members.removeIf(ZipMembers::isEmpty);
    }
    members.sort(Comparator.comparing(ZipMember::name));
    members.forEach(ZipMember::requireReadable);
    return members.stream()
        .<ByteInput>map(
            member ->
                new DecompressedInput(
                    member,
                    limit.after(member.entry().packedBytes(), member.entry().bytes()),
                    takesWorkbooks))
        .toList();
  }

  private static boolean isEmpty(ZipMember member) {
    return member.entry().bytes() == 0 && member.entry().crc() == 0;
  }

  private static boolean isVisibleFile(ZipDirectory.Entry entry) {
    boolean isFolderOrLink =
        pathOf(entry).endsWith("/") || (entry.unixMode() & FILE_TYPE_BITS) == LINK;
    return !isFolderOrLink
        && partsOf(entry).stream()
            .noneMatch(part -> part.equals("__MACOSX") || Glob.isHidden(part));
  }

  /** Some Windows programs write backslashes. Neither a path nor a database's text can hold NUL. */
  private static String pathOf(ZipDirectory.Entry entry) {
    return entry.path().replace('\\', '/').replace('\0', '\uFFFD');
  }

  /** The names in an entry's path. The dots of {@code ./a} and {@code ../a} hide nothing. */
  private static List<String> partsOf(ZipDirectory.Entry entry) {
    return Stream.of(pathOf(entry).split("/"))
        .filter(part -> !Set.of("", ".", "..").contains(part))
        .toList();
  }

  /** Numbers a path that is taken: the second {@code a.csv} is {@code a~2.csv}. */
  private static String unique(String path, Map<String, Integer> uses) {
    int last = path.lastIndexOf('/') + 1;
    String free = path;
    while (uses.putIfAbsent(free, 1) != null) {
      free =
          path.substring(0, last)
              + SourceFolder.withSuffix(
                  path.substring(last), "~" + uses.merge(path, 1, Integer::sum));
    }
    return free;
  }

  private static DamagedInput nothingToRead(String zipName, List<ZipDirectory.Entry> entries) {
    List<String> files =
        entries.stream()
            .filter(ZipMembers::isVisibleFile)
            .map(ZipMembers::pathOf)
            .limit(NAMES_SHOWN)
            .toList();
    return files.isEmpty()
        ? new DamagedInput(zipName, "has no member that is a visible file", null)
        : new DamagedInput(
            zipName,
            "has no member that matches \"members\"",
            "change \"members\" in the coordinator to match names such as "
                + String.join(", ", files),
            null);
  }
}
