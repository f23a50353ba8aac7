package dev.txn.cli.console;

/** The colour of a line at a terminal. The text means the same without the colour. */
public enum Tone {
  PLAIN(""),
  GOOD("32"),
  DOUBTFUL("33"),
  BAD("31"),
  HEADING("1");

  private final String code;

  Tone(String code) {
    this.code = code;
  }

  /** A line of a report. */
  public record Line(Tone tone, String text) {}

  public Line line(String text) {
    return new Line(this, text);
  }

  String colourize(String text) {
    return this == PLAIN ? text : "\033[" + code + "m" + text + "\033[0m";
  }
}
