"""Plain NetworkX code. NETWORKX_BACKEND_PRIORITY=eegraph speeds it up on a large graph.

python examples/closeness.py [EDGE_LIST]
"""

import sys

import networkx as nx

graph = nx.read_edgelist(sys.argv[1]) if len(sys.argv) > 1 else nx.les_miserables_graph()
closeness = nx.closeness_centrality(graph)
for node in sorted(closeness, key=closeness.get, reverse=True)[:5]:
    print(node, round(closeness[node], 4))
