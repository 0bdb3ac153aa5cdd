// Times Weka's attribute evaluators; workers.py describes the requests and answers.

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import weka.attributeSelection.ASEvaluation;
import weka.attributeSelection.ASSearch;
import weka.attributeSelection.BestFirst;
import weka.attributeSelection.Ranker;
import weka.attributeSelection.SubsetEvaluator;
import weka.core.Attribute;
import weka.core.FastVector;
import weka.core.Instance;
import weka.core.Instances;

public class WekaPeer {
    public static void main(String[] arguments) throws Exception {
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
        String loaded = "";
        Instances table = null;
        for (String line; (line = requests.readLine()) != null; ) {
            String[] words = line.split(" ", 5);
            if (!words[4].equals(loaded)) {
                loaded = words[4];
                table = load(Path.of(loaded), Integer.parseInt(words[1]), Integer.parseInt(words[2]));
            }
            ASEvaluation evaluator = ASEvaluation.forName("weka.attributeSelection." + words[0], null);
            ASSearch search = evaluator instanceof SubsetEvaluator ? new BestFirst() : new Ranker();
            System.out.println("ready");
            long start = System.nanoTime();
            evaluator.buildEvaluator(table);
            int[] picks = evaluator.postProcess(search.search(evaluator, table));
            StringBuilder answer = new StringBuilder("done " + (System.nanoTime() - start) / 1e9);
            for (int pick : picks) answer.append(' ').append(pick);
            System.out.println(answer);
        }
    }

    static Instances load(Path path, int rows, int columns) throws Exception {
        DoubleBuffer cells =
                ByteBuffer.wrap(Files.readAllBytes(path)).order(ByteOrder.LITTLE_ENDIAN).asDoubleBuffer();
        FastVector attributes = new FastVector(), classes = new FastVector();
        for (int j = 0; j < columns; j++) attributes.addElement(new Attribute("x" + j));
        for (int i = 0; i < rows; i++) {
            while (classes.size() <= cells.get(columns * rows + i)) classes.addElement("c" + classes.size());
        }
        attributes.addElement(new Attribute("class", classes));
        Instances table = new Instances("table", attributes, rows);
        table.setClassIndex(columns);
        for (int i = 0; i < rows; i++) {
            double[] row = new double[columns + 1];
            for (int j = 0; j <= columns; j++) row[j] = cells.get(j * rows + i);
            table.add(new Instance(1, row));
        }
        return table;
    }
}
