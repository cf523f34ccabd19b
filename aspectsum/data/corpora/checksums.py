"""The SHA-256 of the published files that have been seen, by their address."""

MRED = "https://github.com/Shen-Chenhui/MReD/raw/HEAD"
ACLSUM = "https://github.com/sobamchan/aclsum/raw/a8bb03086d86bbb26eef94d024035d494d45dfef/src/aclsum/dataset"
_CONTROLLED = f"{MRED}/summarization/abstractive/filtered_controlled_data"
_UNCONTROLLED = f"{MRED}/summarization/abstractive/filtered_uncontrolled_data"

SHA256 = {
    f"{ACLSUM}/test.jsonl": "491ee57a8bb2bc65af4c7c1cfe5a114dc140b093fc24c242a21785ea4ed9786f",
    f"{ACLSUM}/train.jsonl": "be8ee16765e0691745875e7e380382eaa5eb426d7c1bbe70270809729534e3eb",
    f"{ACLSUM}/val.jsonl": "354ca637395a8597388f1751c288cb38a4697f7d7783722c1727135d3934ee60",
    f"{MRED}/full_data_info.txt": "2f4bfd035a14cca5e738ae4374b4a8484f806948199e1f568a72eec8f93a5614",
    f"{MRED}/classification/data/test.txt": "a0a11ccacc8cbdb8e7626d12f58c35d34dae8036afc4ae9195f462ba2b8ad0b6",
    f"{MRED}/classification/data/val.txt": "d0554dc99ae29ca2a29ef324ab294e0dc6007474a860cb26922d8fc9f3ee8d7c",
    f"{_CONTROLLED}/test_longest_seg-ctrl.csv": "0322a0b714b54edc743a031114186d7f1e815ade054a37d2500fe0ff50f4f74d",
    f"{_CONTROLLED}/test_longest_sent-ctrl.csv": "6e906e4a437aeda6452f36f8f428274ddf27f798034a907a8fed8616c3e4ce89",
    f"{_CONTROLLED}/val_longest_seg-ctrl.csv": "7d600e0211a5010f0835c0b679931d1b2f7d619c376a522767a6f1cb170ec490",
    f"{_CONTROLLED}/val_longest_sent-ctrl.csv": "93908eed333abf41b6628037d5c3ee2c238511eb564307a5bdc0fd7001070d9b",
    f"{_UNCONTROLLED}/test_longest.csv": "e760df0e43f682759ba2c267fc10b9ebd14effd59a9dd8093b7a232d1b7b227e",
    f"{_UNCONTROLLED}/val_longest.csv": "1a99c9adc2e58e2db3d1957546eb90dd71b1efcfe40470f9c4408054d4d08a80",
}
