"""The paper's model as published, frozen as a baseline. It shares no code with the product.

A character CNN and word embeddings under a BiLSTM (Ma and Hovy 2016), over every token of the text, with a
pytorch-crf head for each attribute (MAMT) or one for all (MAST).
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from torchcrf import CRF

TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+|\S")
WORD_LETTERS = 16

Text = Sequence[str]
Tags = Sequence[Sequence[int] | None]  # for each attribute: O, B or I (0, 1, 2) for each token; None if missing


def tokenize(text: str) -> list[str]:
    return TOKEN.findall(re.sub(r"<[^<>]*>|&\w+;", " ", text.replace("&quot;", '"')).lower()) or ["."]


class BiLstm(nn.Module):
    learning_rate = 5e-3

    def __init__(self, texts: Sequence[Text], units: int = 200) -> None:
        super().__init__()
        counts = Counter(word for text in texts for word in text)
        self.vocabulary = {word: index + 1 for index, (word, count) in enumerate(counts.most_common()) if count > 1}
        self.spelled: dict[str, list[int]] = {}
        self.words = nn.Embedding(len(self.vocabulary) + 1, 100)
        self.letters = nn.Embedding(256, 30, padding_idx=0)
        self.convolution = nn.Conv1d(30, 30, 3, padding=1)
        self.dropout = nn.Dropout(0.3)
        self.lstm = nn.LSTM(130, units, batch_first=True, bidirectional=True)
        self.size = 2 * units

    def _ids(self, word: str) -> list[int]:
        if word not in self.spelled:
            letters = [1 + ord(letter) % 255 for letter in word[:WORD_LETTERS]]
            self.spelled[word] = [self.vocabulary.get(word, 0), *letters, *[0] * (WORD_LETTERS - len(letters))]
        return self.spelled[word]

    def forward(self, texts: Sequence[Text]) -> Tensor:
        ids = pad_sequence([torch.tensor([self._ids(word) for word in text]) for text in texts], batch_first=True)
        spelling = self.convolution(self.letters(ids[:, :, 1:].flatten(0, 1)).transpose(1, 2)).amax(2)
        inputs = torch.cat([self.words(ids[:, :, 0]), spelling.view(*ids.shape[:2], -1)], dim=2)
        return self.dropout(self.lstm(self.dropout(inputs))[0])  # [texts, tokens, size]


class Bert(nn.Module):
    learning_rate = 2e-4

    def __init__(self, name: str) -> None:
        from transformers import AutoModel, AutoTokenizer

        super().__init__()
        self.tokenizer, self.model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name)
        self.size = self.model.config.hidden_size

    def forward(self, texts: Sequence[Text]) -> Tensor:
        pieces = self.tokenizer(
            list(texts), is_split_into_words=True, padding=True, truncation=True, return_tensors="pt"
        )
        first = torch.zeros(len(texts), max(map(len, texts)), dtype=torch.long)
        for row in range(len(texts)):
            indices = {
                word: piece for piece, word in reversed(list(enumerate(pieces.word_ids(row)))) if word is not None
            }
            first[row, list(indices)] = torch.tensor(list(indices.values()), dtype=torch.long)
        return self.model(**pieces).last_hidden_state[torch.arange(len(texts)).unsqueeze(1), first]


class PaperModel(nn.Module):
    def __init__(self, encoder: BiLstm | Bert, attributes: int, multi_task: bool = True) -> None:
        super().__init__()
        self.encoder, self.attributes, self.multi_task = encoder, attributes, multi_task
        heads, tags = (attributes, 3) if multi_task else (1, 2 * attributes + 1)
        self.outputs = nn.ModuleList(nn.Linear(encoder.size, tags) for _ in range(heads))
        self.crfs = nn.ModuleList(CRF(tags, batch_first=True) for _ in range(heads))

    def loss(self, texts: Sequence[Text], tags: Sequence[Tags]) -> Tensor:
        if not self.multi_task:  # a missing value counts as "nothing here", which is the fault that MAMT mends
            tags = [[_one_sequence(each, len(text))] for text, each in zip(texts, tags, strict=True)]
        states, present, total = self.encoder(texts), _present(texts), torch.zeros(())
        for head, (output, crf) in enumerate(zip(self.outputs, self.crfs, strict=True)):
            if rows := [row for row, each in enumerate(tags) if each[head] is not None]:
                gold = pad_sequence([torch.tensor(tags[row][head]) for row in rows], batch_first=True)
                total = total - crf(output(states[rows, : gold.shape[1]]), gold, present[rows, : gold.shape[1]])
        return total / len(texts)

    def fit(self, texts: Sequence[Text], tags: Sequence[Tags], seed: int = 0) -> Iterator[None]:
        """Yields after each step, without end."""
        heads = [*self.outputs.parameters(), *self.crfs.parameters()]
        groups = [{"params": self.encoder.parameters(), "lr": self.encoder.learning_rate}, {"params": heads}]
        optimizer, batches, random = torch.optim.Adam(groups, lr=5e-3), _by_length(texts, 16), Random(seed)
        while True:
            for batch in random.sample(batches, len(batches)):
                self.train().zero_grad()
                self.loss([texts[row] for row in batch], [tags[row] for row in batch]).backward()
                nn.utils.clip_grad_norm_(self.parameters(), 5.0)
                optimizer.step()
                yield

    @torch.inference_mode()
    def extract(self, texts: Sequence[Text]) -> list[list[list[Text]]]:
        """For each text and attribute, the words of each tagged span."""
        self.eval()
        found: list[list[list[Text]]] = [[[] for _ in range(self.attributes)] for _ in texts]
        for batch in _by_length(texts, 64):
            words = [texts[row] for row in batch]
            states, present = self.encoder(words), _present(words)
            for head, (output, crf) in enumerate(zip(self.outputs, self.crfs, strict=True)):
                for row, path in zip(batch, crf.decode(output(states), present), strict=True):
                    for place, tag in enumerate(path):
                        if tag:
                            spans = found[row][head + (tag - 1) // 2]
                            goes_on = tag % 2 == 0 and place and path[place - 1] in (tag, tag - 1)
                            spans.append([*(spans.pop() if goes_on else ()), texts[row][place]])
        return found


def _one_sequence(tags: Tags, length: int) -> list[int]:
    joint = [0] * length
    for attribute, own in enumerate(tags):
        for place, tag in enumerate(own or ()):
            joint[place] = joint[place] or (tag and 2 * attribute + tag)
    return joint


def _present(texts: Sequence[Text]) -> Tensor:
    lengths = torch.tensor([len(text) for text in texts])
    return torch.arange(int(lengths.max())) < lengths.unsqueeze(1)


def _by_length(texts: Sequence[Text], size: int) -> list[list[int]]:
    order = sorted(range(len(texts)), key=lambda row: len(texts[row]))
    return [order[start : start + size] for start in range(0, len(order), size)]
