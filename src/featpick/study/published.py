"""The figures that Goswami, Chakrabarti and Chakraborty (2016) print, by their names for the tables."""

# Table 3: the number of tables in each group, and its lowest and highest MVS.
GROUPS = ((19, 0.3, 15.82), (17, 23.43, 72.5), (9, 72.61, 130.26), (18, 188.3, 1153.1))

# Tables 4 to 7: accuracy with all columns, CFS and the top 25, 50 and 75%; seconds to rank and of CFS.
INDEPENDENT = {
    "Medlon": (58, 60, 60, 59, 59, 22.5, 250.94),
    "Twonorm": (98, 98, 85, 93, 96, 1.74, 2.1),
    "Yeast": (31, 53, 53, 53, 53, 0.13, 0.27),
    "Kdigit": (51, 78, 76, 66, 57, 6.18, 136696),
    "Digit": (81, 81, 66, 76, 80, 5.01, 4719.53),
    "Heart": (83, 83, 80, 83, 83, 0.12, 0.25),
    "Braz": (19, 65, 68, 23, 21, 1.52, 5472.09),
    "Spambase": (71, 86, 87, 86, 70, 2.03, 3.24),
    "Bands": (42, 63, 65, 65, 41, 0.3, 0.2),
    "Pima": (75, 76, 76, 75, 75, 0.08, 0.09),
    "Hepatitis": (53, 82, 83, 43, 46, 0.2, 0.17),
    "Plantleaves": (39, 10, 18, 30, 35, 0.58, 1.35),
    "Optdgt": (83, 91, 85, 90, 91, 7.85, 14.52),
}
CORRELATED = {
    "Shuttle": (75, 78, 77, 80, 90, 6.69, 3.5),
    "LSVT": (53, 54, 53, 56, 55, 3.41, 404.7),
    "Wbdc": (93, 95, 94, 93, 94, 0.12, 0.12),
    "Satlog": (58, 85, 81, 72, 81, 0.4, 0.35),
    "Segment": (79, 83, 67, 79, 79, 2.51, 1.4),
    "Wscon": (96, 96, 95, 96, 96, 0.13, 0.14),
    "Leaves": (64, 66, 59, 62, 64, 1.68, 1.67),
    "Vehicle": (46, 49, 41, 46, 44, 0.1, 0.1),
    "Dow": (70, 68, 46, 56, 67, 0.19, 0.28),
    "Satellite": (10, 19, 14, 12, 11, 1.17, 1.64),
    "Iris": (96, 96, 95, 96, 96, 0.05, 0.04),
    "Seeds": (91, 91, 86, 86, 88, 0.09, 0.08),
    "Texture": (78, 83, 80, 80, 79, 2.12, 7.49),
}

# Table 8: the columns kept by the best share of the ranking, and by CFS.
SIZES = {
    "Shuttle": (7, 3), "LSVT": (155, 24), "Wbdc": (23, 8), "Satlog": (4, 5), "Segment": (5, 4),
    "Wscon": (7, 7), "Leaves": (4, 8), "Breast Tissue": (7, 5), "Vehicle": (12, 9), "Dow": (9, 10),
    "Satellite": (3, 3), "Iris": (2, 2), "Seeds": (2, 2), "Texture": (10, 10),
}  # fmt: skip

# Tables 9 and 10: the clustering score, in percent, after entropy ranking, PFA and feature similarity.
CLUSTERED_INDEPENDENT = {
    "Cleveland": (59, 59, 59), "Digit": (58, 62, 62), "Medlon": (58, 59, 58), "Spambase": (76, 73, 74),
    "Twonorm": (97, 97, 97), "Heart": (79, 76, 79), "Pima": (67, 67, 66), "Optdgt": (76, 52, 71),
    "Contraceptive": (43, 43, 43), "CTG": (40, 77, 45), "WineWhite": (47, 48, 46), "Saehart": (65, 68, 65),
    "ILPD": (72, 72, 72), "Sonar": (56, 53, 55), "Mfeat": (71, 84, 69), "Biodegradation": (70, 66, 66),
    "Glass": (57, 53, 56), "Pageblocks": (91, 91, 90), "Fertility": (88, 88, 88),
}  # fmt: skip
CLUSTERED_CORRELATED = {
    "Appendicitis": (80, 84, 80), "Dermatology": (84, 76, 73), "Dow": (56, 55, 48), "Iris": (70, 80, 96),
    "Magic": (65, 66, 69), "Pen": (57, 61, 72), "Satellite": (67, 59, 74), "Segment": (66, 56, 66),
    "Specftf": (79, 79, 79), "Texture": (52, 55, 52), "Vehicle": (38, 37, 39),
}  # fmt: skip

# Table 11.
K_AND_MVS = {
    "Appendicitis": (0.64, 614.27), "Bands": (0.23, 12.46), "Banknotes": (0.49, 130.26),
    "Biodegradation": (0.52, 51.41), "Braz": (0.52, 9.28), "Coli": (0.45, 24.1), "Digit": (0.57, 8.19),
    "Forestcover": (0.16, 2.51), "Iris": (0.64, 854.26), "Led": (0.218, 7.56), "Marketing": (0.31, 35.77),
    "Mfeat": (0.76, 23.42), "Magic": (0.42, 200.36), "Pen": (0.526, 74.84), "Plantleaves": (0.5, 13.81),
    "Shuttle": (0.39, 188.3), "Sonar": (0.59, 57.47), "Waveform": (0.48, 81.3), "Yeast": (0.16, 5.35),
}  # fmt: skip

# Table 12: the skewness, entropy and symmetrical uncertainty of each table's most skewed column.
MOST_SKEWED = {
    "Pageblocks": (67.39, 0.06, 0.17), "Optdgt": (52.97, 0, 0), "Coli": (39.35, 0.01, 0),
    "Shuttle": (31.69, 0.02, 0), "Biodegradation": (26.8, 0.21, 0.08), "Mammogram": (23.1, 0.16, 0),
    "Bands": (18.8, 0.04, 0), "Ecoli": (18.2, 0.02, 0), "Segment": (16.9, 0.3, 0.07),
}  # fmt: skip
