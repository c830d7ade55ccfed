"""The triangles of marching cubes for each of the 256 ways to fill a cube's corners.

Corner k lies at (k >> 2, k >> 1, k) & 1 in z, y and x, and is bit k of the cube's case. Where a case can be cut into
triangles in several ways, the table holds the way that gives PyRadiomics' area and volume at any spacing. Like
PyRadiomics, it treats a case and its complement alike, which can leave a gap where voxels meet only along an edge.
"""

import numpy as np

_CORNERS = np.argwhere(np.ones((2, 2, 2)))
_EDGES = [(corner, corner | bit) for bit in (4, 2, 1) for corner in range(8) if not corner & bit]

# A word for each of the cases 1 to 127. Each hexadecimal digit is an edge, and three make an outward-facing triangle.
_WORDS = """
480 851 450510 942 982802 851942 952512102 593 480593 891931 490930310 543423 583803023 841421231 103023 a60 4868a6
851a60 4565161a6 942a60 98a9a2a62 851942a60 9525121a2a62 593a60 4868a6593 891931a60 4969319161a6 543423a60
5838a6863623 841421231a60 a61621231 7a1 4807a1 85a57a 4574707a0 9427a1 9828027a1 85a57a942 95257a5a2a02 5937a1
4805937a1 89a93a37a 4909303707a0 5434237a1 5838030237a1 84a42343a37a 7a3a03023 761601 487817476 850576560 456576
942761601 982812172762 850576560942 952576562 593761601 487817476593 890930370760 497937476 543423761601
583817876862823 842823837876860 763623 6b2 48280b06b8b2 8516b2 45b51b10b06b4b2 94b46b 98b80b06b 8414616b1b91951
95b51050b06b 5969265636b3 5838030636b3492 8969268616b3631 4926b0b30310 5465636b3 5838030636b3 84146b4b1b31 6b0b30310
ab0b20 4828ab8b2 85051a5ab5b2520 4525121a2ab2 94a40a9ab 98b8ab 84095a51a9ab 95a51a9ab 59252050a5ab5b3 5838ab8b3492
890920ab1b31 492ab1b31 5434030a3ab3 5838ab8b3 840ab1b31 ab1b31 6a2a121727b2 4828121727b26a0 8525727b282a26a
4574727b26a0 9414616a191b17b 98b81b17b6a0 84a46a95b57b 95b57b6a0 5919212616a17b3 5814926a07b3 89a92a26a7b3 4926a07b3
5465616a17b3 5816a07b3 84a46a7b3 6a07b3 7b1b21201 4828121727b2 85057b5b0b20 4574727b2 94b40141b17b 98b81b17b 84095b57b
95b57b 5919212017b3 5814927b3 8909207b3 4927b3 5414017b3 5817b3 8407b3 7b3
"""


def _triangles() -> tuple[list[int], list[list[int]]]:
    cases = []
    edges = []
    for case, word in enumerate(_WORDS.split(), start=1):
        for first in range(0, len(word), 3):
            triangle = [int(digit, 16) for digit in word[first : first + 3]]
            cases += [case, 255 - case]
            edges += [triangle, triangle[::-1]]
    return cases, edges


_cases, _edges = _triangles()
CASES = np.array(_cases)
_vertices = _CORNERS[np.array(_EDGES)].mean(axis=1)[np.array(_edges)]
# For each triangle: twice its area as an outward vector, and the product of that with a point of the triangle.
NORMALS = np.cross(_vertices[:, 1] - _vertices[:, 0], _vertices[:, 2] - _vertices[:, 0])
HEIGHTS = np.sum(NORMALS * _vertices[:, 0], axis=1)
