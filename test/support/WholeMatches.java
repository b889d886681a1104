import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;

/** For each pattern in a file, prints a 1 or a 0 for each name that follows on the command line, or "invalid". */
public class WholeMatches {
  public static void main(String[] args) throws Exception {
    for (String source : Files.readAllLines(Path.of(args[0]))) {
      StringBuilder line = new StringBuilder();
      try {
        Pattern pattern = Pattern.compile(source);
        for (int i = 1; i < args.length; i++) line.append(pattern.matcher(args[i]).matches() ? 1 : 0);
      } catch (RuntimeException invalid) {
        // Some classes with && compile, and then fail to match.
        line = new StringBuilder("invalid");
      }
      System.out.println(line);
    }
  }
}
