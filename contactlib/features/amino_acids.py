"""Published properties of the 20 amino acids, in the order ARNDCQEGHILKMFPSTWYV."""

import numpy as np

from contactlib.types import AMINO_ACIDS

# Betancourt and Thirumalai, Protein Science 8:361 (1999), as AAindex entry BETM990101 gives it.
_POTENTIAL = """
-0.20
 0.27  0.13
 0.24  0.02 -0.04
 0.30 -0.71 -0.12  0.27
-0.26  0.32  0.28  0.38 -1.34
 0.21 -0.12 -0.05  0.12  0.04  0.14
 0.43 -0.75 -0.01  0.40  0.46  0.10  0.45
-0.03  0.14  0.10  0.17 -0.09  0.20  0.48 -0.20
 0.21  0.04  0.10 -0.22 -0.19  0.22 -0.11  0.23 -0.33
-0.35  0.18  0.55  0.54 -0.48  0.14  0.38  0.21  0.19 -0.60
-0.37  0.09  0.36  0.62 -0.50  0.08  0.37  0.14  0.10 -0.79 -0.81
 0.20  0.50 -0.14 -0.69  0.35 -0.20 -0.87  0.12  0.26  0.21  0.16  0.38
-0.23  0.17  0.32  0.62 -0.49 -0.01  0.24  0.08 -0.17 -0.60 -0.68  0.22 -0.56
-0.33  0.08  0.29  0.48 -0.53 -0.04  0.34  0.11 -0.19 -0.65 -0.78  0.11 -0.89 -0.82
 0.07 -0.02  0.13  0.25 -0.18 -0.05  0.26 -0.01 -0.05  0.05 -0.08  0.12 -0.16 -0.19 -0.07
 0.15  0.12  0.14  0.01  0.09  0.25  0.10  0.10  0.15  0.35  0.26  0.10  0.32  0.10  0.17  0.13
 0.00  0.00  0.00  0.00  0.00  0.00  0.00  0.00  0.00  0.00  0.00  0.00  0.00  0.00  0.00  0.00  0.00
-0.40 -0.41 -0.09  0.06 -0.74 -0.11 -0.15 -0.24 -0.46 -0.65 -0.70 -0.28 -0.94 -0.78 -0.73  0.07  0.00 -0.74
-0.15 -0.37  0.01 -0.07 -0.16 -0.18 -0.16 -0.04 -0.21 -0.33 -0.44 -0.40 -0.51 -0.49 -0.40  0.07  0.00 -0.55 -0.27
-0.38  0.17  0.39  0.66 -0.51  0.17  0.41  0.04  0.18 -0.68 -0.80  0.16 -0.47 -0.67 -0.08  0.25  0.00 -0.62 -0.27 -0.72
"""
_lower = np.zeros((21, 21), np.float32)
_lower[np.tril_indices(20)] = _POTENTIAL.split()
CONTACT_POTENTIAL = _lower + np.tril(_lower, -1).T  # (21, 21), 0 for a gap

# Kyte and Doolittle, J. Mol. Biol. 157:105 (1982); and in cubic Å, Zamyatnin, Prog. Biophys. Mol. Biol. 24:107 (1972).
_HYDROPATHY = "1.8 -4.5 -3.5 -3.5 2.5 -3.5 -3.5 -0.4 -3.2 4.5 3.8 -3.9 1.9 2.8 -1.6 -0.8 -0.7 -0.9 -1.3 4.2"
_VOLUME = "89 173 114 111 109 144 138 60 153 167 167 169 163 190 113 89 116 228 194 140"
_CHARGE = [(letter in "KR") - (letter in "DE") for letter in AMINO_ACIDS]
_AROMATIC = [letter in "FWYH" for letter in AMINO_ACIDS]
_values = np.array([np.array(row, np.float32) for row in (_HYDROPATHY.split(), _CHARGE, _VOLUME.split(), _AROMATIC)])
# (4, 21) each standardised over the amino acids, 0 for a gap
PROPERTIES = np.pad((_values - _values.mean(1, keepdims=True)) / _values.std(1, keepdims=True), ((0, 0), (0, 1)))
