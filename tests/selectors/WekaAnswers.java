// Prints what Weka's evaluators say of each ARFF file, as one line of JSON a file. The class comes last.

import java.io.FileReader;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Map;
import java.util.StringJoiner;
import weka.attributeSelection.ASEvaluation;
import weka.attributeSelection.AttributeEvaluator;
import weka.attributeSelection.BestFirst;
import weka.attributeSelection.CfsSubsetEval;
import weka.core.Instances;

public class WekaAnswers {
    static final Map<String, String> RANKERS = Map.of(
            "info_gain", "InfoGain",
            "gain_ratio", "GainRatio",
            "symmetrical_uncertainty", "SymmetricalUncert",
            "relieff", "ReliefF");

    public static void main(String[] files) throws Exception {
        for (String file : files) {
            Instances table = new Instances(new FileReader(file));
            table.setClassIndex(table.numAttributes() - 1);
            StringJoiner answers = new StringJoiner(", ", "{", "}");
            for (String key : RANKERS.keySet()) answers.add("\"" + key + "\": " + scores(RANKERS.get(key), table));
            answers.add("\"cfs\": " + cfs(table, true)).add("\"cfs_search_only\": " + cfs(table, false));
            System.out.println(answers);
        }
    }

    static String scores(String ranker, Instances table) throws Exception {
        ASEvaluation evaluator = ASEvaluation.forName("weka.attributeSelection." + ranker + "AttributeEval", null);
        evaluator.buildEvaluator(table);
        double[] scores = new double[table.classIndex()];
        for (int j = 0; j < scores.length; j++) scores[j] = ((AttributeEvaluator) evaluator).evaluateAttribute(j);
        return Arrays.toString(scores);
    }

    static String cfs(Instances table, boolean locallyPredictive) throws Exception {
        CfsSubsetEval evaluator = new CfsSubsetEval();
        evaluator.setLocallyPredictive(locallyPredictive);
        evaluator.buildEvaluator(table);
        int[] found = evaluator.postProcess(new BestFirst().search(evaluator, table));
        BitSet subset = new BitSet();
        for (int j : found) subset.set(j);
        double merit = evaluator.evaluateSubset(subset);
        return "{\"selected\": " + Arrays.toString(found) + ", \"merit\": " + merit + "}";
    }
}
