import ca.pfv.spmf.algorithms.frequentpatterns.hui_miner.AlgoEIHI;
import ca.pfv.spmf.algorithms.frequentpatterns.hui_miner.AlgoHUI_LIST_INS;

/**
 * SPMF's incremental miners have no command. This gives one the lines of a file before `cut`, then the rest, and prints
 * the seconds that the second step took, and its number of patterns. Arguments: algorithm, file, minimum, cut, lines.
 */
public class Incremental {
    public static void main(String[] arguments) throws Exception {
        String file = arguments[1];
        int minimum = Integer.parseInt(arguments[2]);
        int cut = Integer.parseInt(arguments[3]);
        int lines = Integer.parseInt(arguments[4]);
        long started;
        int patterns;
        if (arguments[0].equals("EIHI")) {
            AlgoEIHI miner = new AlgoEIHI();
            miner.runAlgorithm(file, minimum, 0, cut);
            started = System.nanoTime();
            miner.runAlgorithm(file, minimum, cut, lines);
            patterns = miner.getRealHUICount();
        } else {
            AlgoHUI_LIST_INS miner = new AlgoHUI_LIST_INS();
            miner.runAlgorithm(file, "peer.txt", minimum, 0, cut);
            started = System.nanoTime();
            miner.runAlgorithm(file, "peer.txt", minimum, cut, lines);
            patterns = miner.huiCount;
        }
        System.out.println((System.nanoTime() - started) / 1e9 + " " + patterns);
    }
}
