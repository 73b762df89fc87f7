"""Tells a request that a model can serve by itself from one that needs a tool, in any topic.

"Why does it rain?" is about as near to a weather tool as "will it rain?" is. What differs is the
kind of request, which a line fitted between these two lists measures.
"""

import numpy as np

from trueloom.search.embedder import Vectors

FOR_THE_MODEL = (
    "Write a short poem about autumn.", "Make up a story for a child.",
    "Compose a polite letter to a neighbour.", "Write an essay that argues for one side.",
    "Come up with some catchy names and a slogan.", "Brainstorm a few creative ideas.",
    "Write a funny dialogue between two characters.", "Tell me a joke or a riddle.",
    "Pretend that you are a famous person and stay in character.",
    "Imagine a world where things were different. What would happen?",
    "Rewrite this sentence so that it sounds more formal.",
    "Fix the grammar and spelling of the following paragraph.",
    "Is the tone of the given sentence positive or negative?",
    "Sort the following items into categories.", "Pick the right answer: A, B, C or D.",
    "Is the following statement true or false?", "Complete the sentence with the missing word.",
    "Given the passage below, answer the question.", "Give me a synonym for this word.",
    "What does this expression mean?", "Explain the concept in simple terms.",
    "What is the difference between these two things?", "What are the pros and cons of each?",
    "Why does that happen?", "Why do people behave that way?", "How does it work, in general?",
    "What causes this phenomenon in nature?", "How has it influenced society and culture?",
    "In your opinion, what makes it good?", "Name a few examples of this kind of thing.",
    "Make a list of common ones.", "Describe what it is like.",
    "What is it called when that happens?", "Where would one usually keep such a thing?",
    "He was tired after work, so what did he want to do?",
    "What is a person likely to feel after doing that?",
    "Who was the first to discover it, and in which century?",
    "Is it true that animals can do that?", "Solve this maths problem step by step.",
    "What is the probability, if there are three of them?",
    "Write a function in Python that reverses a string.",
    "How would you design an algorithm for this?", "How can I become better at it?",
    "How should I deal with a difficult friend?",
    "Give me some general advice on staying motivated.", "Is it morally wrong to do that?",
    "Draft an outline for a talk on the given topic.", "Suggest a title for the following text.",
    "What are the main types of it?", "What would be a good way to teach this to beginners?",
    "Describe a scene in vivid detail.", "Write a parody in the style of a famous author.",
    "Summarize the paragraph above in one sentence.", "Which of these words does not belong?",
    "What might the consequences be in the long run?",
    "What do people usually do in that situation?", "Predict what happens next in the story.",
    "Write a reply to this comment.", "How are these two ideas related?", "Give me a fun fact.",
    "Which is bigger, and why?", "Think of a question to ask on a first date.",
    "What do you think about that?", "Correct the mistake in this code.",
)  # fmt: skip

FOR_A_TOOL = (
    "Can you find me one near me?", "What's the latest on this today?",
    "Show me the current figures.", "Search for it online.", "Look up the details for my account.",
    "Please book it for next Friday.", "Can you send this to my team?", "Add it to my list.",
    "I need to check the status of my request.", "Get me the most recent data.",
    "Download the file from this link.", "Create a new one and save it.",
    "I'm looking for the best deals available.", "Can you help me track this?",
    "Update my settings.", "Delete the old ones.", "Are there any available this weekend?",
    "How much does it cost right now?", "I want to buy one.",
    "Could you fetch that information for me?", "Analyze this website and give me a report.",
    "Convert this file to another format.", "Set up a reminder for tomorrow.",
    "Can you recommend some top-rated options in my area?", "I'd like to see what's on offer.",
    "Can you help me find a service that does this?", "Please provide the details for this item.",
    "What's trending this week?", "Where can I get one in my city?",
    "I need assistance with managing my records.", "Is there a tool that can do this for me?",
    "Can you check whether it is in stock?", "Run a scan and tell me the results.",
    "Generate an image from this.", "What are the reviews and ratings for it?",
    "Give me personalised recommendations based on my preferences.", "How do I sign up for it?",
    "Play it for me.", "Who has contacted me since Monday?",
    "What does our documentation say about it?",
)  # fmt: skip

_RIDGE = 0.06
# The line aims at -1 for a tool and 1 for the model. A brisk command is no proof that a tool fits,
# so the low side is cut off.
_LOWEST = -0.15


class RequestKinds:
    def __init__(self, vectors: Vectors, unrelated: float) -> None:
        """`vectors` are those of the two lists. `unrelated` is the cosine of unrelated texts."""
        own, tool = np.split(vectors, [len(FOR_THE_MODEL)])
        self._middle = (own.mean(axis=0) + tool.mean(axis=0)) / 2
        rows = vectors - self._middle
        # Ridge regression, in its form for fewer rows than columns. Both lists count alike.
        sizes = np.repeat([len(own), len(tool)], [len(own), len(tool)])
        targets = np.repeat([1.0, -1.0], [len(own), len(tool)])
        ridge = np.diag(_RIDGE * max(1 - unrelated, 1e-6) * sizes)
        self._direction = rows.T @ np.linalg.solve(rows @ rows.T + ridge, targets)

    def for_the_model(self, vector: Vectors) -> float:
        """Below 0 for a request that sounds like work for a tool, and up to about 1."""
        return max(float((vector - self._middle) @ self._direction), _LOWEST)
